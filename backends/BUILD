load("@rules_cc//cc:defs.bzl", "cc_library", "cc_test")
load("//tools/bazel:device_test.bzl", "device_test")

package(default_visibility = [":users"])

package_group(
    name = "users",
    packages = [
        "//backends/...",
        "//benchmarks/...",
        "//kernels/...",
        "//service/...",
        "//tests/...",
    ],
)

cc_library(
    name = "device",
    hdrs = ["device.h"],
    deps = ["@env//:absl"],
)

cc_library(
    name = "program_cache",
    srcs = ["program_cache.cc"],
    hdrs = [
        "program.h",
        "program_cache.h",
    ],
    deps = [
        "//base:crypto",
        "//base:work_context",
    ],
)

cc_library(
    name = "gpu",
    srcs = [
        "buffer.cc",
        "gpu.cc",
        "staging.cc",
    ],
    hdrs = [
        "buffer.h",
        "gpu.h",
        "staging.h",
        "stream.h",
    ],
    deps = [
        ":device",
        ":program_cache",
    ],
)

cc_library(
    name = "resident_data",
    srcs = ["resident_data.cc"],
    hdrs = ["resident_data.h"],
    deps = [
        ":gpu",
        "//backends/cpu:host_buffer",
        "//base:archive",
        "//base:parallel_transfer",
    ],
)

cc_library(
    name = "upload_buffer",
    srcs = ["upload_buffer.cc"],
    hdrs = ["upload_buffer.h"],
    deps = [
        ":resident_data",
        "@env//:boost",
    ],
)

cc_library(
    name = "discovery",
    srcs = ["discovery.cc"],
    hdrs = ["discovery.h"],
    deps = [
        "//backends/cpu",
        "//backends/cuda",
        "//backends/opencl",
    ],
)

cc_library(
    name = "testing",
    testonly = True,
    srcs = ["testing.cc"],
    hdrs = ["testing.h"],
    deps = [
        ":discovery",
        "//base:testing",
        "@env//:highway",
    ],
)

cc_test(
    name = "program_cache_test",
    size = "small",
    srcs = ["program_cache_test.cc"],
    deps = [
        ":program_cache",
        "//base:testing",
    ],
)

device_test(
    name = "gpu_test",
    srcs = ["gpu_test.cc"],
    deps = [":resident_data"],
)
