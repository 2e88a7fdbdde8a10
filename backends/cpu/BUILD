load("@rules_cc//cc:defs.bzl", "cc_library", "cc_test")

package(default_visibility = ["//backends:users"])

cc_library(
    name = "cpu",
    srcs = ["cpu.cc"],
    hdrs = ["cpu.h"],
    # Highway targets that are not worth their compile time: each is served well by a neighbour.
    defines = ["HWY_DISABLED_TARGETS='(HWY_SSSE3|HWY_SSE4|HWY_AVX3_DL|HWY_AVX3_ZEN4|HWY_AVX3_SPR|HWY_AVX10_2)'"],
    deps = [
        ":host_buffer",
        ":thread_pool",
        "//backends:device",
        "@env//:highway",
    ],
)

cc_library(
    name = "host_buffer",
    srcs = ["host_buffer.cc"],
    hdrs = ["host_buffer.h"],
    deps = [
        "//base:arithmetic",
        "//base:work_context",
    ],
)

cc_library(
    name = "thread_pool",
    srcs = ["thread_pool.cc"],
    hdrs = ["thread_pool.h"],
    deps = ["//base:work_context"],
)

cc_library(
    name = "try_in_parallel",
    hdrs = ["try_in_parallel.h"],
    deps = [":thread_pool"],
)

cc_test(
    name = "thread_pool_test",
    size = "small",
    srcs = ["thread_pool_test.cc"],
    deps = [
        ":thread_pool",
        "//base:testing",
    ],
)
