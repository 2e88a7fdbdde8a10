load("@rules_cc//cc:defs.bzl", "cc_library")
load("//tools/bazel:device_test.bzl", "device_test")

cc_library(
    name = "range",
    srcs = ["range.cc"],
    hdrs = ["range.h"],
    visibility = [":__subpackages__"],
    deps = [
        "//base:big_integer",
        "//kernels:task",
    ],
)

cc_library(
    name = "engine",
    srcs = ["engine.cc"],
    hdrs = ["engine.h"],
    visibility = ["//kernels:users"],
    deps = [
        "//kernels:resource_estimate",
        "//kernels/collatz/scan",
        "//kernels/collatz/verify",
    ],
)

[device_test(
    name = name,
    srcs = [name + ".cc"],
    deps = [
        ":engine",
        "//kernels:testing",
        "//tests/reference:collatz",
    ],
) for name in [
    "scan_test",
    "verify_test",
]]
