load("@rules_cc//cc:defs.bzl", "cc_library")

package(
    default_testonly = True,
    default_visibility = ["//kernels:users"],
)

cc_library(
    name = "likelihood",
    srcs = [
        "likelihood.cc",
        "substitution_model.cc",
    ],
    hdrs = [
        "likelihood.h",
        "substitution_model.h",
    ],
    deps = [
        "//kernels/likelihood:tree",
        "//kernels/likelihood/formats:sequences",
        "//kernels/likelihood/model:spec",
    ],
)

cc_library(
    name = "session",
    srcs = ["session.cc"],
    hdrs = ["session.h"],
    deps = ["//kernels/likelihood/session:commands"],
)

cc_library(
    name = "life",
    srcs = ["life.cc"],
    hdrs = ["life.h"],
    deps = ["//kernels/life/board"],
)

cc_library(
    name = "collatz",
    srcs = ["collatz.cc"],
    hdrs = ["collatz.h"],
    deps = ["@env//:gmp"],
)

cc_library(
    name = "formula",
    srcs = [
        "formula.cc",
        "formula_functions.cc",
        "formula_functions.h",
    ],
    hdrs = ["formula.h"],
    deps = [
        "//kernels/formula/cells",
        "@env//:absl",
    ],
)
