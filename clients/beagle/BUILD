load("@rules_cc//cc:defs.bzl", "cc_library")

cc_library(
    name = "api",
    hdrs = ["api.h"],
    visibility = ["//benchmarks:__pkg__"],
)
