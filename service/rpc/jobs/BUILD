load("@rules_cc//cc:defs.bzl", "cc_library")

cc_library(
    name = "service",
    srcs = [
        "job_service.cc",
        "job_submission.cc",
    ],
    hdrs = [
        "job_service.h",
        "job_submission.h",
    ],
    visibility = ["//service:__pkg__"],
    deps = [
        "//proto:jobs_daemon_grpc",
        "//service/rpc/common:call",
        "//service/rpc/common:named_service",
        "//service/rpc/operations:messages",
    ],
)
