load("@rules_cc//cc:defs.bzl", "cc_library", "cc_test")
load("//tools/bazel:device_test.bzl", "device_test")
load("//tools/bazel:embed.bzl", "embedded_source")

cc_library(
    name = "exact_glide",
    srcs = [
        "exact_glide.cc",
        "range.cc",
    ],
    hdrs = [
        "exact_glide.h",
        "range.h",
    ],
    deps = ["//base:big_integer"],
)

cc_library(
    name = "tables",
    srcs = ["tables.cc"],
    hdrs = [
        "heights.h",
        "sieve.h",
        "tables.h",
    ],
    deps = [
        ":exact_glide",
        "//backends/cpu:host_buffer",
        "//backends/dialect:host",
    ],
)

embedded_source(
    name = "filter_source",
    parts = [
        "heights.h",
        "sieve.h",
        "filter.cl",
    ],
    symbol = "quern::collatz::kFilterSource",
)

cc_library(
    name = "filter",
    srcs = [
        "cpu_filter.cc",
        "filter_cache.cc",
        "gpu_filter.cc",
    ],
    hdrs = [
        "filter.h",
        "filter_cache.h",
    ],
    copts = ["-O3"],
    textual_hdrs = ["cpu_filter.cc"],
    deps = [
        ":filter_source",
        ":tables",
        "//backends:resident_data",
        "//backends/cpu",
        "//kernels:slice_pacer",
    ],
)

cc_library(
    name = "engine",
    srcs = ["engine.cc"],
    hdrs = ["engine.h"],
    visibility = ["//kernels:users"],
    deps = [
        ":filter",
        "//kernels:demand",
        "//kernels:task",
    ],
)

cc_test(
    name = "tables_test",
    size = "small",
    srcs = ["tables_test.cc"],
    deps = [
        ":tables",
        "//base:testing",
    ],
)

device_test(
    name = "engine_test",
    srcs = ["engine_test.cc"],
    deps = [
        ":engine",
        "//kernels:testing",
        "//tests/reference:collatz",
    ],
)
