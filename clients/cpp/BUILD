load("@rules_cc//cc:defs.bzl", "cc_library", "cc_test")
load("//tools/bazel:copts.bzl", "LIGHTLY_OPTIMISED", "UNOPTIMISED")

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
    name = "client",
    srcs = [
        "client.cc",
        "client_data.cc",
        "client_jobs.cc",
        "client_session.cc",
        "client_transfers.cc",
        "connection.cc",
        "connection.h",
    ],
    hdrs = ["client.h"],
    copts = LIGHTLY_OPTIMISED,
    visibility = ["//visibility:public"],
    deps = [
        ":local_daemon",
        ":shared_segment",
        "//base:lanes",
        "//base:spin",
        "//proto:arrays_grpc",
        "//proto:collatz_grpc",
        "//proto:data_grpc",
        "//proto:devices_grpc",
        "//proto:error_details",
        "//proto:formula_grpc",
        "//proto:jobs_grpc",
        "//proto:life_grpc",
        "//proto:likelihood_grpc",
        "//proto:likelihood_session_grpc",
        "//proto:operations_grpc",
        "//proto:rpc_status",
    ],
)

cc_test(
    name = "client_test",
    size = "medium",
    srcs = ["client_test.cc"],
    copts = UNOPTIMISED,
    data = ["//service:quernd"],
    deps = [
        ":client",
        "//base:testing",
    ],
)
