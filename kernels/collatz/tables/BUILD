load("@rules_cc//cc:defs.bzl", "cc_library", "cc_test")

exports_files(
    [
        "classes.h",
        "heights.h",
        "sieve.h",
        "wide_sum.cl",
    ],
    visibility = ["//kernels/collatz:__subpackages__"],
)

cc_library(
    name = "tables",
    srcs = [
        "survivor_counts.cc",
        "tables.cc",
    ],
    hdrs = [
        "classes.h",
        "heights.h",
        "sieve.h",
        "survivor_counts.h",
        "tables.h",
    ],
    visibility = ["//kernels:users"],
    deps = [
        "//backends/cpu:host_buffer",
        "//backends/dialect:host",
        "//kernels/collatz:range",
    ],
)

cc_test(
    name = "tables_test",
    size = "small",
    srcs = ["tables_test.cc"],
    deps = [
        ":tables",
        "//base:testing",
        "//kernels/collatz/exact:walk",
    ],
)
