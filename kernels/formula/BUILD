load("@rules_cc//cc:defs.bzl", "cc_library")
load("//tools/bazel:device_test.bzl", "device_test")
load("//tools/bazel:embed.bzl", "embedded_source")

cc_library(
    name = "sheet",
    srcs = ["sheet.cc"],
    hdrs = ["sheet.h"],
    deps = [
        "//kernels/formula/language",
        "//kernels/formula/table",
    ],
)

cc_library(
    name = "block_program",
    srcs = [
        "block_program.cc",
        "vector_functions.cc",
    ],
    hdrs = [
        "block_program.h",
        "vector_functions.h",
    ],
    copts = ["-O3"],
    textual_hdrs = ["vector_functions.cc"],
    deps = [
        ":sheet",
        "//backends/cpu",
    ],
)

embedded_source(
    name = "fill_down_source",
    parts = ["fill_down.cl"],
    symbol = "quern::formula::kFillDownSource",
)

embedded_source(
    name = "pyramid_source",
    parts = ["pyramid.cl"],
    symbol = "quern::formula::kPyramidSource",
)

cc_library(
    name = "evaluator",
    srcs = [
        "cpu_evaluator.cc",
        "gpu_evaluator.cc",
        "kernel_generator.cc",
    ],
    hdrs = [
        "evaluator.h",
        "kernel_generator.h",
    ],
    deps = [
        ":block_program",
        ":fill_down_source",
        ":pyramid_source",
        "//kernels/formula/cells:cells_source",
    ],
)

cc_library(
    name = "engine",
    srcs = ["engine.cc"],
    hdrs = ["engine.h"],
    visibility = ["//kernels:users"],
    deps = [
        ":evaluator",
        "//kernels:demand",
        "//kernels:slice_pacer",
        "//kernels:task",
    ],
)

device_test(
    name = "engine_test",
    srcs = ["engine_test.cc"],
    deps = [
        ":engine",
        "//kernels:testing",
        "//kernels/formula/table:csv",
        "//tests/reference:formula",
    ],
)
