load("@rules_cc//cc:defs.bzl", "cc_library")
load("//tools/bazel:embed.bzl", "embedded_source")

cc_library(
    name = "host",
    hdrs = ["host.h"],
    visibility = ["//backends:users"],
)

embedded_source(
    name = "cuda_prelude",
    srcs = [
        "common.cl",
        "cuda.cu",
    ],
    symbol = "quern::kCudaPrelude",
    visibility = ["//backends/cuda:__pkg__"],
)

embedded_source(
    name = "opencl_prelude",
    srcs = [
        "common.cl",
        "opencl.cl",
    ],
    symbol = "quern::kOpenClPrelude",
    visibility = ["//backends/opencl:__pkg__"],
)
