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
    deps = [":tokens"],
)

cc_library(
    name = "trees",
    srcs = [
        "newick.cc",
        "newick.h",
        "newick_writer.cc",
        "trees.cc",
    ],
    hdrs = ["trees.h"],
    deps = [
        ":tokens",
        "//kernels/likelihood:tree",
    ],
)

cc_library(
    name = "partitions",
    srcs = ["partitions.cc"],
    hdrs = ["partitions.h"],
    deps = [":tokens"],
)

cc_library(
    name = "matrix_file",
    srcs = ["matrix_file.cc"],
    hdrs = ["matrix_file.h"],
    deps = ["//base:text"],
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
        ":matrix_file",
        ":partitions",
        ":sequences",
        ":trees",
        "//base:testing",
    ],
)
