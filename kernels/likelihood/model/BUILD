load("@rules_cc//cc:defs.bzl", "cc_library", "cc_test")

package(default_visibility = ["//kernels:users"])

exports_files(["series.h"])

cc_library(
    name = "series",
    hdrs = ["series.h"],
    deps = ["//backends/dialect:host"],
)

cc_library(
    name = "spec",
    srcs = [
        "component.cc",
        "component_string.cc",
        "component_string.h",
        "family.cc",
        "gamma_rates.cc",
        "gamma_rates.h",
        "model_string.cc",
        "model_traits.cc",
        "protein_matrices.cc",
        "protein_matrices.h",
        "raxml.cc",
        "raxml.h",
        "spec.cc",
        "syntax.cc",
        "syntax.h",
    ],
    hdrs = [
        "family.h",
        "model_string.h",
        "model_traits.h",
        "spec.h",
    ],
    deps = [
        "//base:text",
        "//kernels/likelihood/data:alphabet",
        "//kernels/likelihood/formats:matrix_file",
        "@env//:boost",
        "@env//:eigen",
    ],
)

cc_library(
    name = "model",
    srcs = ["model.cc"],
    hdrs = ["model.h"],
    copts = ["-O3"],
    deps = [
        ":series",
        ":spec",
        "//backends:resident_data",
        "//kernels/likelihood/machine:layout",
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
