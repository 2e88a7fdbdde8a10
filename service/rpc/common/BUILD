load("@rules_cc//cc:defs.bzl", "cc_library", "cc_test")

package(default_visibility = ["//service:__subpackages__"])

cc_library(
    name = "named_service",
    hdrs = ["named_service.h"],
    deps = ["@env//:grpc"],
)

cc_library(
    name = "files",
    srcs = ["files.cc"],
    hdrs = ["files.h"],
    deps = [
        "//backends:resident_data",
        "//base:gzip",
        "//proto:common",
        "//service:resources",
    ],
)

cc_library(
    name = "received_request",
    srcs = ["received_request.cc"],
    hdrs = ["received_request.h"],
    deps = [
        "//base:work_context",
        "//proto:deferred_decoding",
    ],
)

cc_library(
    name = "call",
    srcs = ["call.cc"],
    hdrs = [
        "batch_stream.h",
        "call.h",
        "call_counts.h",
    ],
    deps = [
        ":received_request",
        "//service/access:authenticator",
        "//service/jobs:job_queue",
    ],
)

cc_library(
    name = "testing",
    testonly = True,
    hdrs = ["testing.h"],
    deps = [
        "//base:testing",
        "//service:resources",
        "@env//:protobuf",
    ],
)

cc_test(
    name = "files_test",
    size = "small",
    srcs = ["files_test.cc"],
    deps = [
        ":files",
        ":testing",
    ],
)
