load("@rules_cc//cc:defs.bzl", "cc_library", "cc_test")

package(default_visibility = ["//kernels/likelihood:__subpackages__"])

cc_library(
    name = "minimiser",
    srcs = ["minimiser.cc"],
    hdrs = ["minimiser.h"],
    deps = ["//base:archive"],
)

cc_library(
    name = "fit",
    srcs = ["fit.cc"],
    hdrs = ["fit.h"],
    deps = [
        ":minimiser",
        "//kernels/likelihood:scheme",
        "//kernels/likelihood/machine:evaluation",
    ],
)

cc_test(
    name = "minimiser_test",
    size = "small",
    srcs = ["minimiser_test.cc"],
    deps = [
        ":minimiser",
        "//base:testing",
    ],
)
