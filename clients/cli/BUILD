load("@rules_cc//cc:defs.bzl", "cc_binary")
load("//tools/bazel:copts.bzl", "UNOPTIMISED")

cc_binary(
    name = "quern",
    srcs = [
        "collatz_command.cc",
        "commands.h",
        "devices_command.cc",
        "formula_command.cc",
        "invocation.cc",
        "invocation.h",
        "life_command.cc",
        "likelihood_command.cc",
        "main.cc",
    ],
    # It only moves bytes, and CLI11 is slow to optimise.
    copts = UNOPTIMISED,
    visibility = ["//visibility:public"],
    deps = [
        "//base:version",
        "//clients/cpp:client",
        "@env//:cli11",
    ],
)
