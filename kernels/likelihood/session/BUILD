load("@rules_cc//cc:defs.bzl", "cc_library", "cc_test")
load("//tools/bazel:device_test.bzl", "device_test")
load("//tools/bazel:embed.bzl", "embedded_source")

package(default_visibility = ["//visibility:private"])

cc_library(
    name = "layout",
    hdrs = [
        "layout.h",
        "patterns.h",
    ],
    deps = ["//kernels/likelihood/machine:layout"],
)

cc_library(
    name = "commands",
    srcs = ["shape.cc"],
    hdrs = [
        "commands.h",
        "shape.h",
    ],
    visibility = ["//kernels:users"],
    deps = [
        ":layout",
        "//backends:device",
        "//kernels/likelihood/model",
    ],
)

cc_library(
    name = "script",
    srcs = [
        "order.cc",
        "script.cc",
    ],
    hdrs = [
        "order.h",
        "script.h",
    ],
    deps = [":commands"],
)

cc_library(
    name = "planner",
    srcs = [
        "checker.cc",
        "cherries.cc",
        "planner.cc",
    ],
    hdrs = [
        "checker.h",
        "cherries.h",
        "planner.h",
    ],
    deps = [":script"],
)

embedded_source(
    name = "session_source",
    parts = [
        "//kernels/likelihood/machine:common.h",
        "//kernels/likelihood/machine:vectors.cl",
        "layout.h",
        "patterns.h",
        "patterns.cl",
        "matrices.cl",
        "partials.cl",
    ],
    symbol = "quern::likelihood::session::kSessionSource",
)

cc_library(
    name = "cpu_kernels",
    srcs = ["cpu_kernels.cc"],
    hdrs = ["cpu_kernels.h"],
    copts = ["-O3"],
    textual_hdrs = ["cpu_kernels.cc"],
    deps = [
        ":layout",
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
        ":cpu_kernels",
        ":script",
        ":session_source",
        "//backends:gpu",
        "//backends/cpu",
    ],
)

cc_library(
    name = "session",
    srcs = ["session.cc"],
    hdrs = ["session.h"],
    visibility = ["//kernels:users"],
    deps = [
        ":machine",
        ":planner",
        "//kernels:resource_estimate",
        "//kernels:slice_sizer",
        "//kernels:task",
    ],
)

cc_test(
    name = "script_test",
    size = "small",
    srcs = ["script_test.cc"],
    deps = [
        ":planner",
        "//base:testing",
    ],
)

device_test(
    name = "session_test",
    srcs = ["session_test.cc"],
    deps = [
        ":session",
        "//tests/reference:session",
    ],
)
