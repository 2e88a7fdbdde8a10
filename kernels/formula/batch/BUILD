load("@rules_cc//cc:defs.bzl", "cc_library")
load("//tools/bazel:embed.bzl", "embedded_source")

package(default_visibility = ["//kernels:users"])

cc_library(
    name = "batch_plan",
    srcs = [
        "batch_plan.cc",
        "host_tables.cc",
    ],
    hdrs = [
        "batch_executor.h",
        "batch_plan.h",
        "host_tables.h",
    ],
    deps = [
        "//backends/cpu",
        "//kernels/formula/interpreter",
    ],
)

cc_library(
    name = "cpu_executor",
    srcs = [
        "block_program.cc",
        "block_program.h",
        "cpu_executor.cc",
        "host_window.cc",
        "host_window.h",
        "vector_functions.cc",
    ],
    hdrs = [
        "cpu_executor.h",
        "vector_functions.h",
    ],
    copts = ["-O3"],
    textual_hdrs = ["vector_functions.cc"],
    deps = [":batch_plan"],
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
    name = "gpu_executor",
    srcs = [
        "gpu_executor.cc",
        "gpu_inputs.h",
        "gpu_key_table.cc",
        "gpu_key_table.h",
        "gpu_window.cc",
        "gpu_window.h",
        "kernel_generator.cc",
        "kernel_generator.h",
    ],
    hdrs = ["gpu_executor.h"],
    deps = [
        ":batch_plan",
        ":fill_down_source",
        ":key_table_source",
        ":window_source",
        "//kernels/formula/functions:core_source",
        "//kernels/formula/functions:library_source",
    ],
)
