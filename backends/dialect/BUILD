load("@rules_cc//cc:defs.bzl", "cc_library")
load("//tools/bazel:embed.bzl", "embedded_source")

cc_library(
    name = "host",
    hdrs = ["host.h"],
    visibility = ["//backends:users"],
)

embedded_source(
    name = "cuda_prelude",
    parts = [
        "cuda.cu",
        "common.cl",
    ],
    symbol = "quern::kCudaPrelude",
    visibility = ["//backends/cuda:__pkg__"],
)

embedded_source(
    name = "opencl_prelude",
    parts = [
        "opencl.cl",
        "common.cl",
    ],
    symbol = "quern::kOpenClPrelude",
    visibility = ["//backends/opencl:__pkg__"],
)
