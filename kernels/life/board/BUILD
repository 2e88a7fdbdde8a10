load("@rules_cc//cc:defs.bzl", "cc_library")

package(default_visibility = ["//kernels:users"])

exports_files(["cells.h"])

cc_library(
    name = "board",
    srcs = [
        "board.cc",
        "box.cc",
        "intern_pool.cc",
        "node_store.cc",
        "raster.cc",
        "tree.cc",
        "tree_builder.cc",
        "tree_crop.cc",
    ],
    hdrs = [
        "board.h",
        "box.h",
        "cells.h",
        "intern_pool.h",
        "node_store.h",
        "raster.h",
        "tree.h",
        "tree_builder.h",
    ],
    deps = [
        "//backends:resident_data",
        "//kernels/life/rules",
        "@env//:gmp",
    ],
)
