load("@rules_cc//cc:defs.bzl", "cc_library", "cc_test")

cc_library(
    name = "descriptor_lookup",
    srcs = ["descriptor_lookup.cc"],
    hdrs = ["descriptor_lookup.h"],
    deps = ["//proto:reflection"],
)

cc_library(
    name = "service",
    srcs = ["reflection_service.cc"],
    hdrs = ["reflection_service.h"],
    visibility = ["//service:__pkg__"],
    deps = [
        ":descriptor_lookup",
        "//proto:reflection_daemon_grpc",
        "//proto:reflection_v1alpha_daemon_grpc",
        "//service/rpc/common:named_service",
        "//service/rpc/common:received_request",
    ],
)

cc_test(
    name = "descriptor_lookup_test",
    size = "small",
    srcs = ["descriptor_lookup_test.cc"],
    deps = [
        ":descriptor_lookup",
        "//proto:life",
        "//service/rpc/common:testing",
    ],
)
