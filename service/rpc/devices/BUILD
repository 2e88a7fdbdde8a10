load("@rules_cc//cc:defs.bzl", "cc_library")

cc_library(
    name = "service",
    srcs = [
        "device_service.cc",
        "usage.cc",
    ],
    hdrs = [
        "device_service.h",
        "usage.h",
    ],
    visibility = ["//service:__pkg__"],
    deps = [
        "//base:version",
        "//proto:devices_daemon_grpc",
        "//service/rpc/common:call",
        "//service/rpc/common:named_service",
    ],
)
