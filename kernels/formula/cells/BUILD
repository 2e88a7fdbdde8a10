load("@rules_cc//cc:defs.bzl", "cc_library")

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
