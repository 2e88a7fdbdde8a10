load("@rules_cc//cc:defs.bzl", "cc_library")

cc_library(
    name = "cpu",
    srcs = [
        "chunks.h",
        "cpu_primitives.cc",
        "fold_chunk.cc",
        "fold_chunk.h",
        "sample_sort.cc",
        "sample_sort.h",
    ],
    hdrs = ["cpu_primitives.h"],
    copts = ["-O3"],
    textual_hdrs = ["fold_chunk.cc"],
    visibility = ["//kernels/arrays:__pkg__"],
    deps = [
        "//backends/cpu",
        "//kernels/arrays/elements:primitives",
        "@env//:vqsort",
    ],
)
