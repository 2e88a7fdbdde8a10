load("@rules_cc//cc:defs.bzl", "cc_library", "cc_test")
load("//tools/bazel:device_test.bzl", "device_test")
load("//tools/bazel:embed.bzl", "embedded_source")

package(default_visibility = ["//kernels:users"])

cc_library(
    name = "rule",
    srcs = ["rule.cc"],
    hdrs = ["rule.h"],
    deps = ["//base:text"],
)

cc_library(
    name = "board",
    srcs = ["board.cc"],
    hdrs = [
        "board.h",
        "cells.h",
    ],
    deps = [
        ":rule",
        "//backends:resident_data",
        "//backends/dialect:host",
        "@env//:gmp",
    ],
)

cc_library(
    name = "rle",
    srcs = [
        "rle_reader.cc",
        "rle_writer.cc",
    ],
    hdrs = ["rle.h"],
    deps = [
        ":board",
        "//base:big_integer",
    ],
)

embedded_source(
    name = "board_source",
    parts = [
        "cells.h",
        "woven.cl",
        "board.cl",
    ],
    symbol = "quern::life::kBoardSource",
    visibility = ["//visibility:private"],
)

embedded_source(
    name = "step_source",
    parts = [
        "woven.cl",
        "step.cl",
    ],
    symbol = "quern::life::kStepSource",
    visibility = ["//visibility:private"],
)

cc_library(
    name = "stepper",
    srcs = [
        "cpu_stepper.cc",
        "cpu_tile.cc",
        "cpu_tile.h",
        "gpu_stepper.cc",
    ],
    hdrs = ["stepper.h"],
    copts = ["-O3"],
    textual_hdrs = ["cpu_tile.cc"],
    visibility = ["//visibility:private"],
    deps = [
        ":board",
        ":board_source",
        ":step_source",
        "//backends/cpu",
        "//kernels:slice_pacer",
    ],
)

cc_library(
    name = "engine",
    srcs = ["engine.cc"],
    hdrs = ["engine.h"],
    deps = [
        ":stepper",
        "//kernels:demand",
        "//kernels:task",
    ],
)

cc_test(
    name = "formats_test",
    size = "small",
    srcs = ["formats_test.cc"],
    deps = [
        ":rle",
        "//base:testing",
        "//kernels:testing",
        "//tests/reference:life",
    ],
)

device_test(
    name = "engine_test",
    srcs = ["engine_test.cc"],
    deps = [
        ":engine",
        ":rle",
        "//kernels:testing",
        "//tests/reference:life",
    ],
)
