load("@rules_cc//cc:defs.bzl", "cc_library")

exports_files(["embed.sh"])

config_setting(
    name = "compile_separately",
    define_values = {"compile_separately": "true"},
    visibility = ["//visibility:public"],
)

config_setting(
    name = "sanitizer",
    define_values = {"sanitizer": "true"},
    visibility = ["//visibility:public"],
)

config_setting(
    name = "thread_sanitizer",
    define_values = {"thread_sanitizer": "true"},
    visibility = ["//visibility:public"],
)

# --config=tsan links every program with this.
cc_library(
    name = "private_templates",
    additional_linker_inputs = ["private_templates.lds"],
    linkopts = ["-Wl,--version-script=$(location private_templates.lds)"],
    visibility = ["//visibility:public"],
)
