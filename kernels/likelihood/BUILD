load("@rules_cc//cc:defs.bzl", "cc_library", "cc_test")
load("//tools/bazel:device_test.bzl", "device_test")

package(default_visibility = ["//kernels:users"])

cc_library(
    name = "tree",
    srcs = ["tree.cc"],
    hdrs = ["tree.h"],
    deps = ["//base:status"],
)

cc_library(
    name = "scheme",
    srcs = [
        "model_choice.cc",
        "model_choice.h",
        "scheme.cc",
        "selection.cc",
        "selection.h",
    ],
    hdrs = ["scheme.h"],
    deps = [
        "//kernels/likelihood/data:alignment",
        "//kernels/likelihood/formats:partitions",
        "//kernels/likelihood/model",
    ],
)

cc_library(
    name = "engine",
    srcs = [
        "analysis.cc",
        "analysis.h",
        "engine.cc",
        "request.cc",
    ],
    hdrs = [
        "engine.h",
        "request.h",
    ],
    deps = [
        ":scheme",
        "//kernels:resource_estimate",
        "//kernels:slice_sizer",
        "//kernels:task",
        "//kernels/likelihood/fit",
        "//kernels/likelihood/formats:trees",
    ],
)

cc_test(
    name = "scheme_test",
    size = "small",
    srcs = ["scheme_test.cc"],
    deps = [
        ":scheme",
        "//base:testing",
    ],
)

device_test(
    name = "engine_test",
    srcs = [
        "engine_test.cc",
        "fitting_test.cc",
        "testing.h",
    ],
    deps = [
        ":engine",
        "//kernels:testing",
        "//tests/reference:likelihood",
    ],
)
