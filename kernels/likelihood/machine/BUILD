load("@rules_cc//cc:defs.bzl", "cc_library")
load("//tools/bazel:embed.bzl", "embedded_source")

package(default_visibility = ["//visibility:private"])

exports_files(
    [
        "common.h",
        "vectors.cl",
    ],
    visibility = ["//kernels/likelihood:__subpackages__"],
)

cc_library(
    name = "layout",
    hdrs = [
        "common.h",
        "layout.h",
        "mixing.h",
    ],
    visibility = ["//kernels/likelihood:__subpackages__"],
    deps = ["//backends/dialect:host"],
)

cc_library(
    name = "batch",
    srcs = [
        "batch.cc",
        "plan.cc",
        "two_pass_plan.cc",
    ],
    hdrs = [
        "batch.h",
        "plan.h",
    ],
    deps = [
        ":layout",
        "//kernels/likelihood/data:alignment",
        "//kernels/likelihood/model",
    ],
)

[embedded_source(
    name = name + "_source",
    parts = [
        "common.h",
        "layout.h",
        "mixing.h",
        "//kernels/likelihood/model:series.h",
        "tables.cl",
        "vectors.cl",
    ] + own_parts + ["mix.cl"],
    symbol = "quern::likelihood::k%sSource" % name.title(),
) for name, own_parts in {
    "prune": ["prune.cl"],
    "walk": [
        "feed.cl",
        "walk.cl",
    ],
}.items()]

CPU_KERNELS = [
    "cpu_prune.cc",
    "cpu_tables.cc",
    "cpu_walk.cc",
]

cc_library(
    name = "cpu_kernels",
    srcs = CPU_KERNELS,
    hdrs = ["cpu_kernels.h"],
    copts = ["-O3"],
    textual_hdrs = CPU_KERNELS + ["cpu_product-inl.h"],
    deps = [
        ":layout",
        "//kernels/likelihood/data:alphabet",
        "//kernels/likelihood/model:series",
        "@env//:highway",
    ],
)

cc_library(
    name = "machine",
    srcs = [
        "cpu_machine.cc",
        "gpu_machine.cc",
    ],
    hdrs = ["machine.h"],
    deps = [
        ":batch",
        ":cpu_kernels",
        ":prune_source",
        ":walk_source",
        "//backends/cpu",
    ],
)

cc_library(
    name = "evaluation",
    srcs = ["evaluation.cc"],
    hdrs = ["evaluation.h"],
    visibility = ["//kernels/likelihood:__subpackages__"],
    deps = [
        ":machine",
        "//kernels:slice_sizer",
    ],
)
