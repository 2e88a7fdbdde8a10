load("@rules_cc//cc:defs.bzl", "cc_library")
load("//tools/bazel:embed.bzl", "embedded_source")

embedded_source(
    name = "filter_source",
    parts = [
        "//kernels/collatz/tables:heights.h",
        "//kernels/collatz/tables:classes.h",
        "//kernels/collatz/tables:sieve.h",
        "//kernels/collatz/tables:wide_sum.cl",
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
        "//backends:resident_data",
        "//backends/cpu",
        "//kernels:slice_sizer",
        "//kernels/collatz/tables",
    ],
)

cc_library(
    name = "verify",
    srcs = [
        "verification.cc",
        "verify_task.cc",
    ],
    hdrs = [
        "verification.h",
        "verify_task.h",
    ],
    visibility = ["//kernels/collatz:__subpackages__"],
    deps = [
        ":filter",
        "//base:crypto",
        "//kernels/collatz/exact:walk",
    ],
)
