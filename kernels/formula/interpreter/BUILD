load("@rules_cc//cc:defs.bzl", "cc_library")

package(default_visibility = ["//kernels:users"])

cc_library(
    name = "interpreter",
    srcs = [
        "conditions.cc",
        "criterion.cc",
        "folds.cc",
        "interpreter.cc",
        "orders.cc",
        "rank_index.cc",
        "reader.cc",
        "references.cc",
        "resolver.cc",
        "row_index.cc",
        "searches.cc",
    ],
    hdrs = [
        "conditions.h",
        "criterion.h",
        "folds.h",
        "interpreter.h",
        "lazy_pyramid.h",
        "operand.h",
        "orders.h",
        "rank_index.h",
        "reader.h",
        "references.h",
        "resolver.h",
        "row_index.h",
        "searches.h",
    ],
    deps = ["//kernels/formula/grid"],
)
