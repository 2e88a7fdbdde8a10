load("@rules_cc//cc:defs.bzl", "cc_library", "cc_test")

package(default_visibility = ["//service:__subpackages__"])

cc_library(
    name = "device_queue",
    srcs = [
        "device_queue.cc",
        "fair_share.cc",
    ],
    hdrs = [
        "device_queue.h",
        "fair_share.h",
    ],
    deps = ["//kernels:task"],
)

cc_library(
    name = "time_slicer",
    srcs = ["time_slicer.cc"],
    hdrs = ["time_slicer.h"],
    deps = [
        ":device_queue",
        "//backends/cpu:thread_pool",
    ],
)

cc_library(
    name = "admission",
    srcs = ["quota.cc"],
    hdrs = ["quota.h"],
    deps = ["//base:work_context"],
)

cc_library(
    name = "fleet",
    srcs = ["fleet.cc"],
    hdrs = ["fleet.h"],
    deps = [
        ":admission",
        ":device_queue",
        "//kernels/probe",
    ],
)

cc_library(
    name = "run",
    srcs = [
        "placement.cc",
        "progress_meter.cc",
        "run.cc",
    ],
    hdrs = [
        "placement.h",
        "progress_meter.h",
        "run.h",
        "work.h",
    ],
    deps = [
        ":fleet",
        ":time_slicer",
        "//kernels:demand",
    ],
)

cc_test(
    name = "scheduler_test",
    size = "small",
    srcs = [
        "admission_test.cc",
        "fair_share_test.cc",
        "fakes.h",
        "placement_test.cc",
        "run_test.cc",
        "time_slicer_test.cc",
    ],
    copts = [
        "-O0",
        "-U_FORTIFY_SOURCE",
    ],
    deps = [
        ":run",
        "//base:testing",
    ],
)
