load("@rules_cc//cc:defs.bzl", "cc_library")

exports_files(
    [
        "element.h",
        "maps.h",
        "wide_integers.h",
    ],
    visibility = ["//kernels/arrays:__subpackages__"],
)

cc_library(
    name = "elements",
    srcs = ["array.cc"],
    hdrs = [
        "array.h",
        "element.h",
        "maps.h",
        "wide_integers.h",
    ],
    visibility = ["//kernels:users"],
    deps = [
        "//backends:resident_data",
        "//base:big_integer",
        "//kernels/formula/table",
    ],
)

cc_library(
    name = "primitives",
    srcs = ["primitives.cc"],
    hdrs = ["primitives.h"],
    visibility = ["//kernels/arrays:__subpackages__"],
    deps = [":elements"],
)
