load("@rules_cc//cc:defs.bzl", "cc_library")
load("//tools/bazel:embed.bzl", "embedded_source")

embedded_source(
    name = "sweep_source",
    parts = [
        "//kernels/collatz/tables:heights.h",
        "//kernels/collatz/tables:classes.h",
        "//kernels/collatz/tables:wide_sum.cl",
        "sweep.h",
        "sweep.cl",
    ],
    symbol = "quern::collatz::kSweepSource",
)

cc_library(
    name = "sweeper",
    srcs = [
        "cpu_sweeper.cc",
        "gpu_sweeper.cc",
        "sweep_cache.cc",
    ],
    hdrs = [
        "sweep.h",
        "sweep_cache.h",
        "sweeper.h",
    ],
    copts = ["-O3"],
    deps = [
        ":sweep_source",
        "//backends:resident_data",
        "//backends/cpu",
        "//kernels:slice_sizer",
        "//kernels/collatz/tables",
    ],
)

cc_library(
    name = "scan",
    srcs = [
        "record_search.cc",
        "scan_task.cc",
        "sweep_task.cc",
    ],
    hdrs = [
        "record_search.h",
        "scan_task.h",
        "sweep_task.h",
    ],
    visibility = ["//kernels/collatz:__pkg__"],
    deps = [
        ":sweeper",
        "//kernels/collatz/verify",
    ],
)
