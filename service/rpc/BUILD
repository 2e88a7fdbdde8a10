load("@rules_cc//cc:defs.bzl", "cc_library")
load("//tools/bazel:copts.bzl", "LIGHTLY_OPTIMISED")

cc_library(
    name = "call",
    srcs = [
        "call.cc",
        "files.cc",
    ],
    hdrs = [
        "call.h",
        "files.h",
    ],
    copts = LIGHTLY_OPTIMISED,
    deps = [
        "//backends/cpu:host_buffer",
        "//proto:common",
        "//proto:error_details",
        "//proto:rpc_status",
        "//service:metrics",
        "//service:runtime",
        "@env//:grpc",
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
        "life_service.cc",
        "likelihood_service.cc",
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
        "//kernels/likelihood/formats:newick",
        "//proto:collatz_grpc",
        "//proto:data_grpc",
        "//proto:devices_grpc",
        "//proto:formula_grpc",
        "//proto:life_grpc",
        "//proto:likelihood_grpc",
    ],
)
