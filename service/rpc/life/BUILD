load("@rules_cc//cc:defs.bzl", "cc_library", "cc_test")

cc_library(
    name = "messages",
    srcs = [
        "life_requests.cc",
        "life_responses.cc",
    ],
    hdrs = ["life_messages.h"],
    deps = [
        "//kernels/life:engine",
        "//kernels/life/formats:patterns",
        "//proto:life",
        "//service/rpc/common:files",
    ],
)

cc_library(
    name = "service",
    srcs = ["life_service.cc"],
    hdrs = ["life_service.h"],
    visibility = ["//service:__pkg__"],
    deps = [
        ":messages",
        "//proto:life_daemon_grpc",
        "//service/rpc/common:call",
        "//service/rpc/common:named_service",
    ],
)

cc_test(
    name = "life_messages_test",
    size = "small",
    srcs = ["life_messages_test.cc"],
    deps = [
        ":messages",
        "//service/rpc/common:testing",
    ],
)
