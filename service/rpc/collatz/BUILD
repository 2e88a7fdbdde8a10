load("@rules_cc//cc:defs.bzl", "cc_library", "cc_test")

cc_library(
    name = "messages",
    srcs = [
        "collatz_merge.cc",
        "collatz_messages.cc",
    ],
    hdrs = ["collatz_messages.h"],
    deps = [
        "//kernels/collatz:engine",
        "//proto:collatz",
    ],
)

cc_library(
    name = "service",
    srcs = ["collatz_service.cc"],
    hdrs = ["collatz_service.h"],
    visibility = ["//service:__pkg__"],
    deps = [
        ":messages",
        "//kernels/collatz/exact:single_numbers",
        "//proto:collatz_daemon_grpc",
        "//service/rpc/common:call",
        "//service/rpc/common:files",
        "//service/rpc/common:named_service",
    ],
)

cc_test(
    name = "collatz_messages_test",
    size = "small",
    srcs = ["collatz_messages_test.cc"],
    deps = [
        ":messages",
        "//service/rpc/common:testing",
    ],
)
