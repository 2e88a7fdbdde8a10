load("@rules_cc//cc:defs.bzl", "cc_library")
load("//tools/bazel:device_test.bzl", "device_test")

cc_library(
    name = "algorithms",
    srcs = [
        "algorithms.cc",
        "checked_folds.cc",
    ],
    hdrs = [
        "algorithms.h",
        "checked_folds.h",
    ],
    deps = [
        "//base:big_integer",
        "//kernels/arrays/cpu",
        "//kernels/arrays/gpu",
    ],
)

cc_library(
    name = "script",
    srcs = [
        "operations.cc",
        "script.cc",
    ],
    hdrs = [
        "operations.h",
        "script.h",
    ],
    visibility = ["//tests/fuzz:__pkg__"],
    deps = [
        ":algorithms",
        "//kernels/formula/language",
    ],
)

cc_library(
    name = "engine",
    srcs = ["engine.cc"],
    hdrs = ["engine.h"],
    visibility = ["//kernels:users"],
    deps = [
        ":script",
        "//kernels/formula:engine",
    ],
)

cc_library(
    name = "testing",
    testonly = True,
    hdrs = ["testing.h"],
    deps = [
        ":engine",
        "//backends:testing",
        "//kernels:testing",
    ],
)

[device_test(
    name = name,
    srcs = [name + ".cc"],
    deps = [":testing"],
) for name in [
    "engine_test",
    "overflow_test",
    "properties_test",
]]
