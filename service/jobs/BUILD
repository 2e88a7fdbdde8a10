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
    name = "state_folder",
    srcs = ["state_folder.cc"],
    hdrs = ["state_folder.h"],
    copts = UNOPTIMISED,
    deps = [
        "//base:status",
        "//service/access:descriptor",
    ],
)

cc_library(
    name = "store_file",
    srcs = [
        "database.cc",
        "schema.cc",
        "store_file.cc",
    ],
    hdrs = [
        "database.h",
        "schema.h",
        "store_file.h",
    ],
    copts = LIGHTLY_OPTIMISED,
    deps = [
        "//base:status",
        "//service/access:descriptor",
        "@env//:sqlite",
    ],
)

cc_library(
    name = "job_store",
    srcs = [
        "disk_reserve.cc",
        "job_record.cc",
        "job_store.cc",
        "job_store_items.cc",
        "store_shares.cc",
    ],
    hdrs = [
        "disk_reserve.h",
        "job_record.h",
        "job_store.h",
        "store_shares.h",
    ],
    copts = LIGHTLY_OPTIMISED,
    deps = [
        ":store_file",
        "//base:text",
        "//kernels:task",
        "//proto:error_details",
        "//proto:jobs",
    ],
)

cc_library(
    name = "page_scan",
    srcs = ["page_scan.cc"],
    hdrs = ["page_scan.h"],
    copts = LIGHTLY_OPTIMISED,
    visibility = ["//tests/fuzz:__pkg__"],
    deps = [":store_file"],
)

cc_library(
    name = "salvage",
    srcs = ["salvage.cc"],
    hdrs = ["salvage.h"],
    copts = UNOPTIMISED,
    deps = [
        ":job_store",
        ":page_scan",
    ],
)

cc_library(
    name = "job_lanes",
    srcs = ["job_lanes.cc"],
    hdrs = ["job_lanes.h"],
    copts = LIGHTLY_OPTIMISED,
)

cc_library(
    name = "job_queue",
    srcs = [
        "job.cc",
        "job_items.cc",
        "job_queue.cc",
        "work_digest.cc",
    ],
    hdrs = [
        "job.h",
        "job_items.h",
        "job_queue.h",
        "work_digest.h",
    ],
    copts = LIGHTLY_OPTIMISED,
    deps = [
        ":crash_record",
        ":job_lanes",
        ":job_store",
        "//service:log",
        "//service:runtime",
        "//service/access:caller",
    ],
)

cc_test(
    name = "jobs_test",
    size = "small",
    srcs = [
        "crash_record_test.cc",
        "damage_test.cc",
        "job_lanes_test.cc",
        "job_store_test.cc",
        "state_folder_test.cc",
        "store_fixture.h",
    ],
    copts = UNOPTIMISED,
    deps = [
        ":crash_record",
        ":job_lanes",
        ":salvage",
        ":state_folder",
        "//base:files",
        "//base:testing",
    ],
)
