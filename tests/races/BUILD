load("@rules_cc//cc:defs.bzl", "cc_library", "cc_test")
load("//tools/bazel:copts.bzl", "UNOPTIMISED")

cc_library(
    name = "tsan_annotations",
    srcs = ["tsan_annotations.cc"],
    additional_linker_inputs = ["private_templates.lds"],
    linkopts = ["-Wl,--wrap=_ZN4absl12lts_20260107" + function for function in [
        "5Mutex4lockEv",
        "5Mutex6unlockEv",
        "5Mutex11lock_sharedEv",
        "5Mutex13unlock_sharedEv",
        "5Mutex11AwaitCommonERKNS0_9ConditionENS0_24synchronization_internal13KernelTimeoutE",
        "7CondVar10WaitCommonEPNS0_5MutexENS0_24synchronization_internal13KernelTimeoutE",
    ]] + ["-Wl,--version-script=$(location private_templates.lds)"],
    visibility = ["//visibility:public"],
    deps = ["@env//:absl"],
    alwayslink = True,
)

cc_test(
    name = "cancellation_test",
    size = "medium",
    srcs = ["cancellation_test.cc"],
    copts = UNOPTIMISED,
    data = ["//service:quernd"],
    deps = [
        "//base:testing",
        "//clients/cpp:client",
    ],
)
