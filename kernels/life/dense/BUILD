load("@rules_cc//cc:defs.bzl", "cc_library")
load("//tools/bazel:embed.bzl", "embedded_source")

package(default_visibility = ["//kernels/life:__subpackages__"])

embedded_source(
    name = "raster_ops_source",
    parts = [
        "//kernels/life/board:cells.h",
        "raster_ops.cl",
    ],
    symbol = "quern::life::kRasterOpsSource",
)

embedded_source(
    name = "interleave_source",
    parts = [
        "//kernels/life/rules:edges.h",
        "interleaved.h",
        "interleave.cl",
    ],
    symbol = "quern::life::kInterleaveSource",
)

embedded_source(
    name = "step_source",
    parts = [
        "interleaved.h",
        "step.cl",
    ],
    symbol = "quern::life::kStepSource",
)

cc_library(
    name = "raster_ops",
    srcs = ["raster_ops.cc"],
    hdrs = ["raster_ops.h"],
    deps = [
        ":raster_ops_source",
        "//backends/cpu",
        "//kernels/life/board",
    ],
)

cc_library(
    name = "dense",
    srcs = [
        "cpu_stepper.cc",
        "dense.cc",
        "gpu_stepper.cc",
        "interleaved.h",
    ],
    hdrs = [
        "dense.h",
        "stepper.h",
    ],
    deps = [
        ":interleave_source",
        ":raster_ops",
        ":step_source",
        "//kernels:slice_sizer",
        "//kernels/life:simulation",
        "//kernels/life/simd",
    ],
)
