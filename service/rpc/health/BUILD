load("@rules_cc//cc:defs.bzl", "cc_library")

cc_library(
    name = "service",
    srcs = ["health_service.cc"],
    hdrs = ["health_service.h"],
    visibility = ["//service:__pkg__"],
    deps = [
        "//proto:health_daemon_grpc",
        "//service/rpc/common:call",
        "//service/rpc/common:named_service",
    ],
)
