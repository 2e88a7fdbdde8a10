load("@rules_cc//cc:defs.bzl", "cc_library", "cc_test")

cc_library(
    name = "messages",
    srcs = ["array_messages.cc"],
    hdrs = ["array_messages.h"],
    visibility = ["//service/rpc:__subpackages__"],
    deps = [
        "//kernels/arrays:engine",
        "//proto:arrays",
        "//service:resources",
    ],
)

cc_library(
    name = "service",
    srcs = ["array_service.cc"],
    hdrs = ["array_service.h"],
    visibility = ["//service:__pkg__"],
    deps = [
        ":messages",
        "//proto:arrays_daemon_grpc",
        "//service/rpc/common:call",
        "//service/rpc/common:named_service",
    ],
)

cc_test(
    name = "array_messages_test",
    size = "small",
    srcs = ["array_messages_test.cc"],
    deps = [
        ":messages",
        "//service/rpc/common:testing",
    ],
)
