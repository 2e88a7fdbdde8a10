load("@rules_cc//cc:defs.bzl", "cc_library", "cc_test")

cc_library(
    name = "messages",
    srcs = [
        "job_filter.cc",
        "operation_messages.cc",
    ],
    hdrs = [
        "job_filter.h",
        "operation_messages.h",
    ],
    visibility = ["//service/rpc:__subpackages__"],
    deps = ["//service/jobs:job_queue"],
)

cc_library(
    name = "service",
    srcs = ["operations_service.cc"],
    hdrs = ["operations_service.h"],
    visibility = ["//service:__pkg__"],
    deps = [
        ":messages",
        "//proto:operations_daemon_grpc",
        "//service/rpc/common:call",
        "//service/rpc/common:named_service",
    ],
)

cc_test(
    name = "operation_messages_test",
    size = "small",
    srcs = ["operation_messages_test.cc"],
    deps = [
        ":messages",
        "//service/rpc/common:testing",
    ],
)
