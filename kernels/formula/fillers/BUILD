load("@rules_cc//cc:defs.bzl", "cc_library")
load("//tools/bazel:embed.bzl", "embedded_source")

package(default_visibility = ["//kernels:users"])

cc_library(
    name = "plan",
    srcs = [
        "host_tables.cc",
        "plan.cc",
    ],
    hdrs = [
        "filler.h",
        "host_tables.h",
        "plan.h",
    ],
    deps = [
        "//backends/cpu",
        "//kernels/formula/interpreter",
    ],
)

cc_library(
    name = "cpu_filler",
    srcs = [
        "block_program.cc",
        "block_program.h",
        "cpu_filler.cc",
        "host_window.cc",
        "host_window.h",
        "vector_functions.cc",
    ],
    hdrs = [
        "cpu_filler.h",
        "vector_functions.h",
    ],
    copts = ["-O3"],
    textual_hdrs = ["vector_functions.cc"],
    deps = [":plan"],
)

embedded_source(
    name = "fill_down_source",
    parts = ["fill_down.cl"],
    symbol = "quern::formula::kFillDownSource",
)

embedded_source(
    name = "window_source",
    parts = ["window.cl"],
    symbol = "quern::formula::kWindowSource",
)

embedded_source(
    name = "key_table_source",
    parts = ["key_table.cl"],
    symbol = "quern::formula::kKeyTableSource",
)

cc_library(
    name = "gpu_filler",
    srcs = [
        "gpu_filler.cc",
        "gpu_inputs.h",
        "gpu_key_table.cc",
        "gpu_key_table.h",
        "gpu_window.cc",
        "gpu_window.h",
        "kernel_generator.cc",
        "kernel_generator.h",
    ],
    hdrs = ["gpu_filler.h"],
    deps = [
        ":fill_down_source",
        ":key_table_source",
        ":plan",
        ":window_source",
        "//kernels/formula/functions:core_source",
        "//kernels/formula/functions:library_source",
    ],
)
