load("@rules_cc//cc:defs.bzl", "cc_binary", "cc_library", "cc_test")
load("//tools/bazel:copts.bzl", "LIGHTLY_OPTIMISED", "UNOPTIMISED")

package(default_visibility = ["//service:__subpackages__"])

cc_library(
    name = "log",
    srcs = ["log.cc"],
    hdrs = ["log.h"],
    copts = LIGHTLY_OPTIMISED,
    deps = [
        "//base:status",
        "@env//:protobuf",
    ],
)

cc_library(
    name = "handle_store",
    srcs = ["handle_store.cc"],
    hdrs = [
        "collection.h",
        "handle_store.h",
    ],
    deps = [
        "//base:archive",
        "//base:crypto",
        "//service/scheduler:admission",
    ],
)

cc_library(
    name = "heap_hooks",
    srcs = ["heap_hooks.cc"],
    deps = ["//base:work_context"],
    alwayslink = True,
)

cc_test(
    name = "heap_hooks_test",
    size = "small",
    srcs = ["heap_hooks_test.cc"],
    copts = UNOPTIMISED,
    deps = [
        ":heap_hooks",
        "//base:testing",
    ],
)

cc_library(
    name = "metrics",
    srcs = ["metrics.cc"],
    hdrs = ["metrics.h"],
    deps = [
        "//service/scheduler:run",
        "@env//:prometheus",
    ],
)

cc_library(
    name = "metrics_server",
    srcs = ["metrics_server.cc"],
    hdrs = ["metrics_server.h"],
    copts = LIGHTLY_OPTIMISED,
    deps = [
        "//base:status",
        "//service/access:listener",
    ],
)

cc_library(
    name = "runtime",
    srcs = [
        "protos.cc",
        "runtime.cc",
        "workload.cc",
    ],
    hdrs = [
        "protos.h",
        "resources.h",
        "runtime.h",
        "workload.h",
    ],
    copts = LIGHTLY_OPTIMISED,
    deps = [
        ":handle_store",
        ":metrics",
        "//proto:error_details",
        "//proto:jobs",
    ],
)

cc_library(
    name = "server",
    srcs = ["server.cc"],
    hdrs = ["server.h"],
    copts = UNOPTIMISED,
    deps = [
        "//base:grpc_polling",
        "//service/rpc",
        "//service/rpc:reflection_limit",
        "@env//:grpc_reflection",
    ],
)

cc_binary(
    name = "quernd",
    srcs = [
        "flags.cc",
        "flags.h",
        "main.cc",
        "startup.cc",
        "startup.h",
        "state_metrics.cc",
        "state_metrics.h",
    ],
    copts = UNOPTIMISED,
    visibility = ["//visibility:public"],
    deps = [
        ":heap_hooks",
        ":metrics_server",
        ":server",
        "//backends:discovery",
        "//backends/cuda:nvml",
        "//base:version",
        "//service/jobs:salvage",
        "//service/jobs:state_folder",
        "@env//:cli11",
    ],
)

cc_test(
    name = "handle_store_test",
    size = "small",
    srcs = ["handle_store_test.cc"],
    copts = UNOPTIMISED,
    deps = [
        ":handle_store",
        "//base:testing",
    ],
)
