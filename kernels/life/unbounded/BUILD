load("@rules_cc//cc:defs.bzl", "cc_library")

package(default_visibility = ["//kernels/life:__subpackages__"])

cc_library(
    name = "unbounded",
    srcs = [
        "adaptive.cc",
        "hashlife.cc",
        "sparse.cc",
        "tile_map.cc",
        "tile_map.h",
    ],
    hdrs = [
        "adaptive.h",
        "hashlife.h",
        "sparse.h",
    ],
    deps = [
        "//backends/cpu:thread_pool",
        "//kernels/life:simulation",
        "//kernels/life/simd",
    ],
)
