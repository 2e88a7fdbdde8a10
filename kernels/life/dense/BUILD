load("@rules_cc//cc:defs.bzl", "cc_library")
load("//tools/bazel:embed.bzl", "embedded_source")

package(default_visibility = ["//kernels/life:__subpackages__"])

embedded_source(
    name = "rasters_source",
    parts = [
        "//kernels/life/board:cells.h",
        "rasters.cl",
    ],
    symbol = "quern::life::kRastersSource",
)

embedded_source(
    name = "weave_source",
    parts = [
        "//kernels/life/rules:edges.h",
        "woven.h",
        "weave.cl",
    ],
    symbol = "quern::life::kWeaveSource",
)

embedded_source(
    name = "step_source",
    parts = [
        "woven.h",
        "step.cl",
    ],
    symbol = "quern::life::kStepSource",
)

cc_library(
    name = "rasters",
    srcs = ["rasters.cc"],
    hdrs = ["rasters.h"],
    deps = [
        ":rasters_source",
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
        "woven.h",
    ],
    hdrs = [
        "dense.h",
        "stepper.h",
    ],
    deps = [
        ":rasters",
        ":step_source",
        ":weave_source",
        "//kernels:slice_pacer",
        "//kernels/life:simulation",
        "//kernels/life/simd",
    ],
)
