load("@rules_cc//cc:defs.bzl", "cc_library", "cc_test")
load("//tools/bazel:copts.bzl", "LIGHTLY_OPTIMISED", "UNOPTIMISED")

package(default_visibility = ["//service:__subpackages__"])

cc_library(
    name = "crash_record",
    srcs = ["crash_record.cc"],
    hdrs = ["crash_record.h"],
    deps = ["//base:status"],
)

cc_library(
    name = "job_store",
    srcs = [
        "database.cc",
        "disk_reserve.cc",
        "job_store.cc",
        "schema.cc",
        "schema.h",
    ],
    hdrs = [
        "database.h",
        "disk_reserve.h",
        "job_store.h",
    ],
    copts = LIGHTLY_OPTIMISED,
    deps = [
        "//kernels:task",
        "//proto:jobs",
        "@env//:sqlite",
    ],
)

cc_library(
    name = "job_queue",
    srcs = [
        "job.cc",
        "job_items.cc",
        "job_queue.cc",
    ],
    hdrs = [
        "job.h",
        "job_items.h",
        "job_queue.h",
    ],
    copts = LIGHTLY_OPTIMISED,
    deps = [
        ":crash_record",
        ":job_store",
        "//service:log",
        "//service:runtime",
    ],
)

cc_test(
    name = "jobs_test",
    size = "small",
    srcs = [
        "crash_record_test.cc",
        "job_store_test.cc",
    ],
    copts = UNOPTIMISED,
    deps = [
        ":crash_record",
        ":job_store",
        "//base:testing",
    ],
)
