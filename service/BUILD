load("@rules_cc//cc:defs.bzl", "cc_binary", "cc_library", "cc_test")
load("//tools/bazel:copts.bzl", "LIGHTLY_OPTIMISED", "UNOPTIMISED")

package(default_visibility = ["//service:__subpackages__"])

cc_library(
    name = "device_queue",
    srcs = ["device_queue.cc"],
    hdrs = ["device_queue.h"],
    deps = ["//kernels:task"],
)

cc_library(
    name = "handle_store",
    srcs = ["handle_store.cc"],
    hdrs = ["handle_store.h"],
    deps = [
        "//base:status",
        "@env//:crypto",
    ],
)

cc_library(
    name = "runtime",
    srcs = ["runtime.cc"],
    hdrs = ["runtime.h"],
    deps = [
        ":device_queue",
        ":handle_store",
        "//backends:device",
    ],
)

cc_library(
    name = "metrics",
    srcs = ["metrics.cc"],
    hdrs = ["metrics.h"],
    deps = [
        ":runtime",
        "//backends:gpu",
        "@env//:prometheus",
    ],
)

cc_library(
    name = "server",
    srcs = ["server.cc"],
    hdrs = ["server.h"],
    copts = LIGHTLY_OPTIMISED,
    deps = [
        ":metrics",
        "//proto:health",
        "//service/rpc",
        "@env//:grpc_reflection",
    ],
)

cc_binary(
    name = "quernd",
    srcs = ["main.cc"],
    copts = UNOPTIMISED,
    visibility = ["//visibility:public"],
    deps = [
        ":server",
        "//backends:discovery",
        "//base:version",
        "@env//:cli11",
    ],
)

cc_test(
    name = "device_queue_test",
    size = "small",
    srcs = ["device_queue_test.cc"],
    deps = [
        ":device_queue",
        "//base:testing",
    ],
)

cc_test(
    name = "handle_store_test",
    size = "small",
    srcs = ["handle_store_test.cc"],
    deps = [
        ":handle_store",
        "//base:testing",
    ],
)
