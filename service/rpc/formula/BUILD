load("@rules_cc//cc:defs.bzl", "cc_library", "cc_test")

cc_library(
    name = "messages",
    srcs = [
        "cell_messages.cc",
        "kept_evaluation.cc",
        "packed_cells.cc",
        "table_messages.cc",
    ],
    hdrs = [
        "cell_messages.h",
        "kept_evaluation.h",
        "packed_cells.h",
        "table_messages.h",
    ],
    deps = [
        "//kernels/formula:engine",
        "//kernels/formula/table:csv",
        "//proto:formula",
        "//service/rpc/arrays:messages",
        "//service/rpc/common:files",
    ],
)

cc_library(
    name = "recalculate_computation",
    srcs = ["recalculate_computation.cc"],
    hdrs = ["recalculate_computation.h"],
    deps = [
        ":messages",
        "//kernels/formula/workbook",
        "//service:runtime",
    ],
)

cc_library(
    name = "service",
    srcs = ["formula_service.cc"],
    hdrs = ["formula_service.h"],
    visibility = ["//service:__pkg__"],
    deps = [
        ":messages",
        ":recalculate_computation",
        "//kernels/formula/grid:columns_read",
        "//proto:formula_daemon_grpc",
        "//service/rpc/common:call",
        "//service/rpc/common:named_service",
    ],
)

cc_test(
    name = "formula_messages_test",
    size = "small",
    srcs = ["formula_messages_test.cc"],
    deps = [
        ":messages",
        "//service/rpc/common:testing",
    ],
)
