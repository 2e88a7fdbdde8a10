load("@rules_cc//cc:defs.bzl", "cc_library")
load("//tools/bazel:embed.bzl", "embedded_source")

package(default_visibility = ["//kernels/life:__subpackages__"])

embedded_source(
    name = "batch_step_source",
    parts = [
        "//kernels/life/board:cells.h",
        "board_group.h",
        "batch_step.cl",
    ],
    symbol = "quern::life::kBatchStepSource",
)

cc_library(
    name = "batch",
    srcs = [
        "batch.cc",
        "batch_stepper.h",
        "board_group.h",
        "cpu_batch_stepper.cc",
        "gpu_batch_stepper.cc",
    ],
    hdrs = ["batch.h"],
    copts = ["-O3"],
    deps = [
        ":batch_step_source",
        "//kernels:resource_estimate",
        "//kernels:slice_sizer",
        "//kernels:task",
        "//kernels/life/dense:raster_ops",
        "//kernels/life/simd",
    ],
)
