load("@rules_cc//cc:defs.bzl", "cc_library", "cc_test")

package(default_visibility = ["//kernels:users"])

cc_library(
    name = "walk",
    srcs = ["walk.cc"],
    hdrs = ["walk.h"],
    deps = ["//kernels/collatz:range"],
)

cc_library(
    name = "single_numbers",
    srcs = [
        "explanation.cc",
        "plot.cc",
        "trajectory.cc",
    ],
    hdrs = [
        "explanation.h",
        "plot.h",
        "trajectory.h",
    ],
    deps = [
        ":walk",
        "//base:arithmetic",
    ],
)

cc_test(
    name = "exact_test",
    size = "small",
    srcs = ["exact_test.cc"],
    deps = [
        ":single_numbers",
        "//base:testing",
    ],
)
