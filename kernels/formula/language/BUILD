load("@rules_cc//cc:defs.bzl", "cc_library", "cc_test")

package(default_visibility = ["//kernels:users"])

cc_library(
    name = "address",
    srcs = ["address.cc"],
    hdrs = ["address.h"],
    deps = ["//base:text"],
)

cc_library(
    name = "language",
    srcs = [
        "expression_builder.cc",
        "expression_builder.h",
        "parser.cc",
        "references.cc",
        "references.h",
    ],
    hdrs = [
        "formula.h",
        "names.h",
        "parser.h",
    ],
    deps = [
        ":address",
        "//base:arithmetic",
        "//kernels/formula/functions",
    ],
)

cc_test(
    name = "language_test",
    size = "small",
    srcs = ["language_test.cc"],
    deps = [
        ":language",
        "//base:testing",
    ],
)
