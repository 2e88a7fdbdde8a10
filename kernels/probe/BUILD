load("@rules_cc//cc:defs.bzl", "cc_library")
load("//tools/bazel:device_test.bzl", "device_test")
load("//tools/bazel:embed.bzl", "embedded_source")

embedded_source(
    name = "multiply_add_source",
    parts = ["multiply_add.cl"],
    symbol = "quern::probe::kMultiplyAddSource",
)

cc_library(
    name = "probe",
    srcs = [
        "cpu_multiply_add.cc",
        "known_answers.cc",
        "multiply_add.cc",
        "speeds.cc",
    ],
    hdrs = [
        "known_answers.h",
        "multiply_add.h",
        "speeds.h",
    ],
    textual_hdrs = ["cpu_multiply_add.cc"],
    visibility = ["//kernels:users"],
    deps = [
        ":multiply_add_source",
        "//backends:gpu",
        "//backends/cpu",
        "//base:crypto",
        "//kernels:resource_estimate",
    ],
)

device_test(
    name = "probe_test",
    srcs = ["probe_test.cc"],
    deps = [":probe"],
)
