load("@rules_cc//cc:defs.bzl", "cc_library")

package(default_visibility = ["//kernels:users"])

cc_library(
    name = "grid",
    srcs = [
        "contents.cc",
        "grid.cc",
        "row_set.cc",
        "schedule.cc",
        "table_grid.cc",
    ],
    hdrs = [
        "contents.h",
        "grid.h",
        "row_set.h",
        "schedule.h",
        "table_grid.h",
    ],
    deps = [
        "//kernels/formula/language",
        "//kernels/formula/table",
    ],
)
