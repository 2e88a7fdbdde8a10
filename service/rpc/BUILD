load("@rules_cc//cc:defs.bzl", "cc_library")
load("//tools/bazel:copts.bzl", "LIGHTLY_OPTIMISED")

cc_library(
    name = "call",
    srcs = [
        "call.cc",
        "files.cc",
        "operation.cc",
    ],
    hdrs = [
        "batch_stream.h",
        "call.h",
        "files.h",
        "operation.h",
    ],
    copts = LIGHTLY_OPTIMISED,
    deps = [
        "//backends:resident_data",
        "//base:gzip",
        "//service/access:gatekeeper",
        "//service/jobs:job_queue",
    ],
)

cc_library(
    name = "rpc",
    srcs = [
        "arrays.h",
        "collatz_service.cc",
        "data_service.cc",
        "device_service.cc",
        "formula_service.cc",
        "health_service.cc",
        "job_service.cc",
        "life_service.cc",
        "likelihood_response.cc",
        "likelihood_response.h",
        "likelihood_service.cc",
        "operations_service.cc",
    ],
    hdrs = ["services.h"],
    copts = LIGHTLY_OPTIMISED,
    visibility = ["//service:__pkg__"],
    deps = [
        ":call",
        "//base:version",
        "//kernels/collatz:engine",
        "//kernels/formula:engine",
        "//kernels/formula/table:csv",
        "//kernels/life:engine",
        "//kernels/life:rle",
        "//kernels/likelihood:engine",
        "//kernels/likelihood/formats:trees",
        "//proto:collatz_grpc",
        "//proto:data_grpc",
        "//proto:devices_grpc",
        "//proto:formula_grpc",
        "//proto:health_grpc",
        "//proto:jobs_grpc",
        "//proto:life_grpc",
        "//proto:likelihood_grpc",
        "//proto:operations_grpc",
    ],
)
