load("@rules_cc//cc:defs.bzl", "cc_test")
load("//tools/bazel:copts.bzl", "UNOPTIMISED")

cc_test(
    name = "cancellation_test",
    size = "medium",
    srcs = ["cancellation_test.cc"],
    copts = UNOPTIMISED,
    data = ["//service:quernd"],
    deps = [
        "//base:testing",
        "//clients/cpp:client",
    ],
)
