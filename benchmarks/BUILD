load("@rules_cc//cc:defs.bzl", "cc_binary")

cc_binary(
    name = "quern-bench",
    testonly = True,
    srcs = [
        "collatz.cc",
        "formula.cc",
        "life.cc",
        "likelihood.cc",
        "main.cc",
        "workloads.h",
    ],
    visibility = ["//:__pkg__"],
    deps = [
        "//backends:discovery",
        "//kernels/collatz:engine",
        "//kernels/formula:engine",
        "//kernels/life:engine",
        "//kernels/likelihood:engine",
        "//tests/reference:collatz",
        "//tests/reference:life",
        "//tests/reference:likelihood",
        "@env//:benchmark",
    ],
)
