load("@rules_cc//cc:defs.bzl", "cc_library", "cc_test")

package(default_visibility = ["//kernels:users"])

cc_library(
    name = "alphabet",
    srcs = [
        "alphabet.cc",
        "genetic_code.cc",
    ],
    hdrs = [
        "alphabet.h",
        "genetic_code.h",
    ],
    deps = ["//base:status"],
)

cc_library(
    name = "alignment",
    srcs = [
        "alignment.cc",
        "patterns.cc",
    ],
    hdrs = [
        "alignment.h",
        "patterns.h",
    ],
    deps = [
        ":alphabet",
        "//backends:resident_data",
        "//kernels/likelihood:tree",
        "//kernels/likelihood/formats:assumptions",
        "//kernels/likelihood/formats:sequences",
        "//kernels/likelihood/machine:layout",
    ],
)

cc_test(
    name = "alignment_test",
    size = "small",
    srcs = ["alignment_test.cc"],
    deps = [
        ":alignment",
        "//kernels:testing",
    ],
)
