load("@rules_cc//cc:defs.bzl", "cc_library", "cc_test")

package(default_visibility = ["//kernels:users"])

cc_library(
    name = "patterns",
    srcs = [
        "format_detection.cc",
        "life_1_reader.cc",
        "macrocell_reader.cc",
        "macrocell_writer.cc",
        "plaintext_reader.cc",
        "readers.cc",
        "readers.h",
        "rle_preamble.cc",
        "rle_reader.cc",
        "text_writers.cc",
    ],
    hdrs = ["patterns.h"],
    deps = [
        "//base:big_integer",
        "//kernels/life/board",
    ],
)

cc_library(
    name = "images",
    srcs = ["images.cc"],
    hdrs = ["images.h"],
    deps = [
        "//base:status",
        "//base:work_context",
        "@env//:gif",
        "@env//:png",
    ],
)

cc_test(
    name = "formats_test",
    size = "small",
    srcs = ["formats_test.cc"],
    deps = [
        ":patterns",
        "//base:testing",
        "//kernels:testing",
        "//tests/reference:life",
    ],
)
