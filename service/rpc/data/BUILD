load("@rules_cc//cc:defs.bzl", "cc_library")

cc_library(
    name = "service",
    srcs = [
        "data_service.cc",
        "transfers.cc",
    ],
    hdrs = [
        "data_service.h",
        "transfers.h",
    ],
    visibility = ["//service:__pkg__"],
    deps = [
        "//backends:upload_buffer",
        "//backends/cpu:try_in_parallel",
        "//base:shared_memory",
        "//proto:data_daemon_grpc",
        "//service/rpc/arrays:messages",
        "//service/rpc/common:call",
        "//service/rpc/common:files",
        "//service/rpc/common:named_service",
    ],
)
