load("@rules_cc//cc:defs.bzl", "cc_library", "cc_test")
load("//tools/bazel:copts.bzl", "LIGHTLY_OPTIMISED", "UNOPTIMISED")

package(default_visibility = ["//service:__subpackages__"])

cc_library(
    name = "address",
    srcs = ["address.cc"],
    hdrs = ["address.h"],
    deps = ["@env//:absl"],
)

cc_library(
    name = "tokens",
    srcs = ["tokens.cc"],
    hdrs = ["tokens.h"],
    visibility = [
        "//service:__subpackages__",
        "//tests/fuzz:__pkg__",
    ],
    deps = [
        "//base:crypto",
        "//base:text",
    ],
)

cc_library(
    name = "gatekeeper",
    srcs = ["gatekeeper.cc"],
    hdrs = ["gatekeeper.h"],
    copts = LIGHTLY_OPTIMISED,
    deps = [
        ":tokens",
        "//base:files",
        "@env//:grpc",
        "@env//:ssl",
    ],
)

cc_test(
    name = "access_test",
    size = "small",
    srcs = ["access_test.cc"],
    copts = UNOPTIMISED,
    deps = [
        ":address",
        ":tokens",
        "//base:testing",
    ],
)
