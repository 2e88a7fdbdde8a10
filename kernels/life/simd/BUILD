load("@rules_cc//cc:defs.bzl", "cc_library")

package(default_visibility = ["//kernels/life:__subpackages__"])

cc_library(
    name = "simd",
    srcs = [
        "cpu_rule.cc",
        "gates.cc",
        "gates.h",
        "patch.cc",
        "slab.cc",
    ],
    hdrs = [
        "cpu_rule.h",
        "patch.h",
        "slab.h",
    ],
    copts = ["-O3"],
    textual_hdrs = [
        "gates.cc",
        "logic-inl.h",
        "patch.cc",
        "slab.cc",
    ],
    deps = [
        "//kernels/life/rules:circuit",
        "@env//:highway",
    ],
)
