load("@rules_cc//cc:defs.bzl", "cc_library", "cc_test")
load("//tools/bazel:embed.bzl", "embedded_source")

package(default_visibility = ["//kernels:users"])

_CORE = [
    # do not sort
    "operators.h",
    "rounding.h",
    "maths.h",
    "accumulator.h",
    "aggregate_tree.h",
    "statistics.h",
    "lookup.h",
]

_LIBRARY = [
    # do not sort
    "dates.h",
    "annuities.h",
    "series.h",
    "depreciation.h",
    "securities.h",
    "special.h",
    "distributions.h",
    "engineering.h",
]

cc_library(
    name = "functions",
    srcs = [
        "format_code.cc",
        "function.cc",
        "function_row.cc",
        "function_row.h",
        "number_format.cc",
        "precision.cc",
        "registry.cc",
        "role.cc",
        "signature_adapters.h",
        "text.cc",
        "wildcards.cc",
    ],
    hdrs = _CORE + _LIBRARY + [
        "format_code.h",
        "function.h",
        "number_format.h",
        "precision.h",
        "role.h",
        "text.h",
        "wildcards.h",
    ],
    deps = ["//kernels/formula/cells"],
)

embedded_source(
    name = "core_source",
    parts = ["//kernels/formula/cells:cell.h"] + _CORE,
    symbol = "quern::formula::kCoreSource",
)

embedded_source(
    name = "library_source",
    parts = _LIBRARY,
    symbol = "quern::formula::kLibrarySource",
)

cc_test(
    name = "functions_test",
    size = "small",
    srcs = ["functions_test.cc"],
    deps = [
        ":functions",
        "//base:testing",
        "@env//:boost",
    ],
)
