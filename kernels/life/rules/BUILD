load("@rules_cc//cc:defs.bzl", "cc_library", "cc_test")
load("//tools/bazel:embed.bzl", "embedded_source")

package(default_visibility = ["//kernels:users"])

exports_files(["edges.h"])

cc_library(
    name = "rules",
    srcs = [
        "configurations.cc",
        "configurations.h",
        "grid.cc",
        "rule.cc",
        "rule_reader.cc",
        "rule_writer.cc",
    ],
    hdrs = [
        "edges.h",
        "grid.h",
        "rule.h",
    ],
    implementation_deps = [":unsupported_rules"],
    deps = [
        "//backends/dialect:host",
        "//base:arithmetic",
        "//base:text",
    ],
)

cc_library(
    name = "unsupported_rules",
    srcs = ["unsupported_rules.cc"],
    hdrs = ["unsupported_rules.h"],
    visibility = ["//visibility:private"],
    deps = ["//base:status"],
)

embedded_source(
    name = "rule_source",
    parts = ["rule.cl"],
    symbol = "quern::life::kRuleSource",
    visibility = ["//visibility:private"],
)

cc_library(
    name = "circuit",
    srcs = [
        "circuit.cc",
        "synthesis.cc",
    ],
    hdrs = [
        "circuit.h",
        "synthesis.h",
    ],
    deps = [
        ":rule_source",
        ":rules",
    ],
)

cc_test(
    name = "rules_test",
    size = "small",
    srcs = ["rules_test.cc"],
    deps = [
        ":circuit",
        "//base:testing",
        "//tests/reference:life",
    ],
)
