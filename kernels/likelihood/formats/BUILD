load("@rules_cc//cc:defs.bzl", "cc_library", "cc_test")

package(default_visibility = ["//kernels:users"])

cc_library(
    name = "sequences",
    srcs = [
        "fasta.cc",
        "nexus.cc",
        "phylip.cc",
        "readers.h",
        "sequences.cc",
    ],
    hdrs = ["sequences.h"],
    deps = [
        ":tokens",
        "//kernels/likelihood:dna",
    ],
)

cc_library(
    name = "trees",
    srcs = [
        "newick.cc",
        "newick.h",
        "trees.cc",
    ],
    hdrs = ["trees.h"],
    deps = [
        ":tokens",
        "//kernels/likelihood:tree",
    ],
)

cc_library(
    name = "tokens",
    srcs = ["tokens.cc"],
    hdrs = ["tokens.h"],
    visibility = ["//visibility:private"],
    deps = ["//base:text"],
)

cc_test(
    name = "formats_test",
    size = "small",
    srcs = ["formats_test.cc"],
    deps = [
        ":sequences",
        ":trees",
        "//base:testing",
    ],
)
