load("@rules_cc//cc:defs.bzl", "cc_library", "cc_test")

package(default_visibility = ["//kernels:users"])

cc_library(
    name = "language",
    srcs = [
        "address.cc",
        "functions.cc",
        "parser.cc",
        "schedule.cc",
    ],
    hdrs = [
        "address.h",
        "formula.h",
        "functions.h",
        "parser.h",
        "schedule.h",
    ],
    deps = ["//kernels/formula/cells"],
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
