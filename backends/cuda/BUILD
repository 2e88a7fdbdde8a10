load("@rules_cc//cc:defs.bzl", "cc_library")

cc_library(
    name = "shared_library",
    srcs = ["shared_library.cc"],
    hdrs = ["shared_library.h"],
    linkopts = ["-ldl"],
    deps = ["//base:status"],
)

cc_library(
    name = "nvrtc",
    srcs = ["nvrtc_compiler.cc"],
    hdrs = ["nvrtc_compiler.h"],
    visibility = ["//tests:__subpackages__"],
    deps = [
        ":shared_library",
        "//backends/dialect:cuda_prelude",
        "@env//:cuda_headers",
    ],
)

cc_library(
    name = "cuda",
    srcs = [
        "cuda_components.cc",
        "cuda_components.h",
        "cuda_devices.cc",
    ],
    hdrs = ["cuda_devices.h"],
    visibility = ["//backends:__pkg__"],
    deps = [
        ":driver",
        ":nvrtc",
        "//backends:gpu",
    ],
)

cc_library(
    name = "nvml",
    srcs = ["nvml.cc"],
    hdrs = ["nvml.h"],
    visibility = ["//service:__subpackages__"],
    deps = [":shared_library"],
)

cc_library(
    name = "driver",
    srcs = ["driver.cc"],
    hdrs = ["driver.h"],
    visibility = ["//tests:__subpackages__"],
    deps = [
        ":shared_library",
        "@env//:cuda_headers",
    ],
)
