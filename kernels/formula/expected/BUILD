load("@rules_cc//cc:defs.bzl", "cc_library")
load("//tools/bazel:device_test.bzl", "device_test")
load("//tools/bazel:embed.bzl", "embedded_source")

package(default_testonly = True)

# Embedded, so that quern-selftest needs no files.
embedded_source(
    name = "data_sheet",
    parts = ["data.tsv"],
    symbol = "quern::formula::kDataSheet",
)

embedded_source(
    name = "function_tables",
    parts = glob(["functions/*.tsv"]),
    symbol = "quern::formula::kFunctionTables",
)

cc_library(
    name = "cases",
    srcs = [
        "cases.cc",
        "column_form.cc",
    ],
    hdrs = [
        "cases.h",
        "column_form.h",
    ],
    deps = [
        ":data_sheet",
        ":function_tables",
        "//kernels/formula/cells",
        "//kernels/formula/language",
        "@env//:absl",
    ],
)

device_test(
    name = "expected_test",
    srcs = ["expected_test.cc"],
    deps = [
        ":cases",
        "//kernels/formula:testing",
    ],
)
