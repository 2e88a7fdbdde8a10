load("@rules_cc//cc:defs.bzl", "cc_library")
load("//tools/bazel:embed.bzl", "embedded_source")

package(default_visibility = ["//kernels/life:__subpackages__"])

embedded_source(
    name = "bundles_source",
    parts = [
        "//kernels/life/board:cells.h",
        "bundle.h",
        "bundles.cl",
    ],
    symbol = "quern::life::kBundlesSource",
)

cc_library(
    name = "batch",
    srcs = [
        "batch.cc",
        "bundle.h",
        "bundles.h",
        "cpu_bundles.cc",
        "gpu_bundles.cc",
    ],
    hdrs = ["batch.h"],
    copts = ["-O3"],
    deps = [
        ":bundles_source",
        "//kernels:demand",
        "//kernels:slice_pacer",
        "//kernels:task",
        "//kernels/life/dense:rasters",
        "//kernels/life/simd",
    ],
)
