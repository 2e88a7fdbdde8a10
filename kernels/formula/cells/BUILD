load("@rules_cc//cc:defs.bzl", "cc_library")
load("//tools/bazel:embed.bzl", "embedded_source")

package(default_visibility = ["//kernels:users"])

exports_files(["cell.h"])

cc_library(
    name = "cells",
    srcs = [
        "text_pool.cc",
        "typed_text.cc",
        "value.cc",
    ],
    hdrs = [
        "cell.h",
        "maths.h",
        "operators.h",
        "rounding.h",
        "tally.h",
        "text_pool.h",
        "typed_text.h",
        "value.h",
    ],
    deps = [
        "//backends/dialect:host",
        "//base:archive",
        "//base:text",
        "@env//:icu",
    ],
)

embedded_source(
    name = "cells_source",
    parts = [
        "cell.h",
        "operators.h",
        "rounding.h",
        "maths.h",
        "tally.h",
    ],
    symbol = "quern::formula::kCellsSource",
)
