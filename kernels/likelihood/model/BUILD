load("@rules_cc//cc:defs.bzl", "cc_library", "cc_test")

package(default_visibility = ["//kernels:users"])

cc_library(
    name = "model",
    srcs = [
        "gamma_rates.cc",
        "gamma_rates.h",
        "model_string.cc",
    ],
    hdrs = [
        "model.h",
        "model_string.h",
    ],
    deps = [
        "//base:text",
        "//kernels/likelihood:dna",
        "//kernels/likelihood:pruning",
        "@env//:boost",
    ],
)

cc_library(
    name = "decomposition",
    srcs = ["decomposition.cc"],
    hdrs = ["decomposition.h"],
    deps = [
        ":model",
        "@env//:eigen",
    ],
)

cc_test(
    name = "model_test",
    size = "small",
    srcs = ["model_test.cc"],
    deps = [
        ":model",
        "//base:testing",
    ],
)
