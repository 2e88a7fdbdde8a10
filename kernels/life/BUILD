load("@rules_cc//cc:defs.bzl", "cc_library")
load("//tools/bazel:device_test.bzl", "device_test")

package(default_visibility = ["//kernels:users"])

cc_library(
    name = "simulation",
    hdrs = ["simulation.h"],
    deps = ["//kernels/life/board"],
)

cc_library(
    name = "engine",
    srcs = [
        "engine.cc",
        "picture.cc",
        "step_task.cc",
        "step_task.h",
    ],
    hdrs = [
        "engine.h",
        "picture.h",
        "rule_cache.h",
        "step_options.h",
    ],
    deps = [
        "//kernels/life/batch",
        "//kernels/life/dense",
        "//kernels/life/formats:images",
        "//kernels/life/unbounded",
    ],
)

device_test(
    name = "engine_test",
    srcs = [
        "batch_test.cc",
        "dense_test.cc",
        "step_options_test.cc",
        "testing.h",
        "unbounded_test.cc",
    ],
    deps = [
        ":engine",
        "//kernels:testing",
        "//kernels/life/formats:patterns",
        "//tests/reference:life",
    ],
)
