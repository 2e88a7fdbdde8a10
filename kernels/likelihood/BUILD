load("@rules_cc//cc:defs.bzl", "cc_library")
load("//tools/bazel:device_test.bzl", "device_test")
load("//tools/bazel:embed.bzl", "embedded_source")

package(default_visibility = ["//kernels:users"])

cc_library(
    name = "dna",
    hdrs = ["dna.h"],
)

cc_library(
    name = "tree",
    srcs = ["tree.cc"],
    hdrs = ["tree.h"],
    deps = ["//base:status"],
)

cc_library(
    name = "pruning",
    hdrs = ["pruning.h"],
    deps = ["//backends/dialect:host"],
)

cc_library(
    name = "alignment",
    srcs = ["alignment.cc"],
    hdrs = ["alignment.h"],
    deps = [
        ":dna",
        ":pruning",
        ":tree",
        "//backends:resident_data",
        "//kernels/likelihood/formats:sequences",
    ],
)

embedded_source(
    name = "prune_source",
    parts = [
        "pruning.h",
        "prune.cl",
    ],
    symbol = "quern::likelihood::kPruneSource",
    visibility = ["//visibility:private"],
)

cc_library(
    name = "pruner",
    srcs = [
        "cpu_pruner.cc",
        "gpu_pruner.cc",
        "pruning_plan.cc",
    ],
    hdrs = [
        "pruner.h",
        "pruning_plan.h",
    ],
    copts = ["-O3"],
    textual_hdrs = ["cpu_pruner.cc"],
    visibility = ["//visibility:private"],
    deps = [
        ":alignment",
        ":prune_source",
        "//backends/cpu",
        "//kernels/likelihood/model",
    ],
)

cc_library(
    name = "engine",
    srcs = ["engine.cc"],
    hdrs = ["engine.h"],
    deps = [
        ":pruner",
        "//kernels:demand",
        "//kernels:slice_pacer",
        "//kernels:task",
        "//kernels/likelihood/model:decomposition",
    ],
)

device_test(
    name = "engine_test",
    srcs = ["engine_test.cc"],
    deps = [
        ":engine",
        "//kernels:testing",
        "//kernels/likelihood/formats:trees",
        "//tests/reference:likelihood",
    ],
)
