load("@rules_cc//cc:defs.bzl", "cc_library")

package(default_visibility = ["//kernels:users"])

cc_library(
    name = "interpreter",
    srcs = [
        "aggregator.cc",
        "conditional_aggregator.cc",
        "criterion.cc",
        "dependency_resolver.cc",
        "grid_reader.cc",
        "interpreter.cc",
        "matcher.cc",
        "order_statistics.cc",
        "rank_index.cc",
        "references.cc",
        "row_index.cc",
    ],
    hdrs = [
        "aggregator.h",
        "conditional_aggregator.h",
        "criterion.h",
        "dependency_resolver.h",
        "grid_reader.h",
        "interpreter.h",
        "lazy_aggregate_tree.h",
        "matcher.h",
        "operand.h",
        "order_statistics.h",
        "rank_index.h",
        "references.h",
        "row_index.h",
    ],
    deps = ["//kernels/formula/grid"],
)
