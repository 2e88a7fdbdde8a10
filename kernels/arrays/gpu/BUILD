load("@rules_cc//cc:defs.bzl", "cc_library")
load("//tools/bazel:device_test.bzl", "device_test")
load("//tools/bazel:embed.bzl", "embedded_source")
load("//tools/bazel:nvcc.bzl", "nvcc_library")

embedded_source(
    name = "maps_source",
    parts = [
        "//kernels/formula/cells:cell.h",
        "//kernels/arrays/elements:element.h",
        "//kernels/arrays/elements:wide_integers.h",
        "//kernels/arrays/elements:maps.h",
        "maps.cl",
    ],
    symbol = "quern::arrays::kMapsSource",
)

embedded_source(
    name = "reduce_scan_source",
    parts = [
        "//kernels/arrays/elements:element.h",
        "reduce_scan.cl",
    ],
    symbol = "quern::arrays::kReduceScanSource",
)

embedded_source(
    name = "radix_sort_source",
    parts = ["radix_sort.cl"],
    symbol = "quern::arrays::kRadixSortSource",
)

nvcc_library(
    name = "cub_calls",
    srcs = [
        "cub_reduce_scan.cu",
        "cub_sorts.cu",
    ],
    hdrs = ["cub_calls.h"],
)

cc_library(
    name = "gpu",
    srcs = [
        "cub_primitives.cc",
        "gpu_primitives.cc",
    ],
    hdrs = [
        "cub_primitives.h",
        "gpu_primitives.h",
    ],
    visibility = ["//kernels/arrays:__pkg__"],
    deps = [
        ":cub_calls",
        ":maps_source",
        ":radix_sort_source",
        ":reduce_scan_source",
        "//base:arithmetic",
        "//kernels/arrays/elements:primitives",
    ],
)

device_test(
    name = "scan_test",
    srcs = ["scan_test.cc"],
    deps = [
        ":gpu",
        "//kernels:testing",
    ],
)
