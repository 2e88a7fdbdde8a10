load("@rules_cc//cc:defs.bzl", "cc_library")

cc_library(
    name = "opencl",
    srcs = [
        "opencl_components.cc",
        "opencl_components.h",
        "opencl_devices.cc",
    ],
    hdrs = ["opencl_devices.h"],
    visibility = ["//backends:__pkg__"],
    deps = [
        "//backends:gpu",
        "//backends/dialect:opencl_prelude",
        "@env//:opencl",
    ],
)
