load("@rules_cc//cc:defs.bzl", "cc_library", "cc_test")
load("//tools/bazel:copts.bzl", "LIGHTLY_OPTIMISED", "UNOPTIMISED")
load(":archive.bzl", "client_archive")

cc_library(
    name = "local_daemon",
    srcs = ["local_daemon.cc"],
    hdrs = ["local_daemon.h"],
    deps = ["//base:status"],
)

cc_library(
    name = "shared_segment",
    srcs = ["shared_segment.cc"],
    hdrs = ["shared_segment.h"],
    deps = ["//base:shared_memory"],
)

cc_library(
    name = "options",
    srcs = ["options.cc"],
    hdrs = ["options.h"],
    deps = ["//base:files"],
)

cc_library(
    name = "local_target",
    srcs = ["local_target.cc"],
    hdrs = ["local_target.h"],
    deps = ["@env//:absl"],
)

cc_test(
    name = "local_target_test",
    size = "small",
    srcs = ["local_target_test.cc"],
    copts = UNOPTIMISED,
    deps = [
        ":local_target",
        "//base:testing",
    ],
)

cc_library(
    name = "error_details",
    srcs = ["error_details.cc"],
    hdrs = ["error_details.h"],
    copts = LIGHTLY_OPTIMISED,
    deps = [
        "//base:status",
        "//proto:error_details",
        "//proto:rpc_status",
    ],
)

cc_library(
    name = "backoff",
    srcs = ["backoff.cc"],
    hdrs = ["backoff.h"],
    deps = ["//base:status"],
)

cc_library(
    name = "methods",
    srcs = ["methods.cc"],
    hdrs = ["methods.h"],
    copts = LIGHTLY_OPTIMISED,
    deps = [
        "//proto:idempotency",
        "//proto:jobs",
    ],
)

cc_test(
    name = "methods_test",
    size = "small",
    srcs = ["methods_test.cc"],
    copts = UNOPTIMISED,
    data = ["//tests/clients:idempotency.txt"],
    deps = [
        ":methods",
        "//base:files",
        "//base:testing",
        "//proto:devices",
        "//proto:health",
        "//proto:likelihood_session",
    ],
)

cc_library(
    name = "big_integer",
    hdrs = ["big_integer.h"],
    visibility = ["//visibility:public"],
    deps = [
        "@env//:absl",
        "@env//:gmp",
    ],
)

cc_library(
    name = "client",
    srcs = [
        "call.h",
        "client.cc",
        "client_data.cc",
        "client_jobs.cc",
        "client_session.cc",
        "client_transfers.cc",
        "connection.cc",
        "connection.h",
        "request_response_stream.h",
    ],
    hdrs = ["client.h"],
    copts = LIGHTLY_OPTIMISED,
    implementation_deps = [
        ":local_target",
        ":methods",
        "@env//:icu",
    ],
    visibility = ["//visibility:public"],
    deps = [
        ":backoff",
        ":error_details",
        ":local_daemon",
        ":options",
        ":shared_segment",
        "//base:crypto",
        "//base:parallel_transfer",
        "//base:spin",
        "//proto:collatz_grpc",
        "//proto:data_grpc",
        "//proto:devices_grpc",
        "//proto:health_grpc",
        "//proto:jobs_grpc",
        "//proto:life_grpc",
        "//proto:likelihood_grpc",
        "//proto:likelihood_session_grpc",
        "//proto:operations_grpc",
    ],
)

client_archive(
    name = "quern-cpp",
    hdrs = [
        "big_integer.h",
        "client.h",
        "error_details.h",
        "local_daemon.h",
        "options.h",
        "shared_segment.h",
        "//base:grpc_polling.h",
    ],
    library = ":client",
)

cc_test(
    name = "connection_test",
    size = "small",
    srcs = ["connection_test.cc"],
    copts = UNOPTIMISED,
    deps = [
        ":client",
        "//base:files",
        "//base:testing",
    ],
)

cc_test(
    name = "client_test",
    size = "medium",
    srcs = ["client_test.cc"],
    copts = UNOPTIMISED,
    data = ["//service:quernd"],
    deps = [
        ":big_integer",
        ":client",
        "//base:testing",
    ],
)
