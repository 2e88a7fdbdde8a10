load("@rules_cc//cc:defs.bzl", "cc_library", "cc_test")

package(default_visibility = ["//kernels:users"])

cc_library(
    name = "workbook",
    srcs = [
        "assembly.cc",
        "assembly.h",
        "file_kinds.cc",
        "file_kinds.h",
        "iso_8601.cc",
        "ods.cc",
        "ods_styles.cc",
        "ods_styles.h",
        "ods_writer.cc",
        "ods_writer.h",
        "open_formula.cc",
        "package.cc",
        "sheet_draft.cc",
        "workbook.cc",
        "xlsx.cc",
        "xlsx_cells.cc",
        "xlsx_cells.h",
        "xlsx_sheets.cc",
        "xlsx_sheets.h",
        "xlsx_styles.cc",
        "xlsx_styles.h",
        "xml.cc",
    ],
    hdrs = [
        "format.h",
        "iso_8601.h",
        "open_formula.h",
        "package.h",
        "sheet_draft.h",
        "workbook.h",
        "xml.h",
    ],
    deps = [
        "//backends/cpu:try_in_parallel",
        "//kernels/formula/grid",
        "@env//:expat",
        "@env//:isal",
        "@env//:zip",
        "@env//:zlib",
    ],
)

cc_test(
    name = "workbook_test",
    size = "small",
    srcs = ["workbook_test.cc"],
    deps = [
        ":workbook",
        "//base:testing",
    ],
)
