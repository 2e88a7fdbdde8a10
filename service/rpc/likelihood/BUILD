load("@rules_cc//cc:defs.bzl", "cc_library", "cc_test")

cc_library(
    name = "messages",
    srcs = [
        "likelihood_requests.cc",
        "likelihood_responses.cc",
    ],
    hdrs = ["likelihood_messages.h"],
    deps = [
        "//kernels/likelihood:engine",
        "//kernels/likelihood/formats:trees",
        "//proto:likelihood",
        "//service/rpc/common:files",
    ],
)

cc_library(
    name = "service",
    srcs = ["likelihood_service.cc"],
    hdrs = ["likelihood_service.h"],
    visibility = ["//service:__pkg__"],
    deps = [
        ":messages",
        "//proto:likelihood_daemon_grpc",
        "//service/rpc/common:call",
        "//service/rpc/common:named_service",
    ],
)

cc_test(
    name = "likelihood_messages_test",
    size = "small",
    srcs = ["likelihood_messages_test.cc"],
    deps = [
        ":messages",
        "//service/rpc/common:testing",
    ],
)
