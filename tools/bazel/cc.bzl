"""Bazel's C++ rules, with a precompiled header for each target. BUILD files get them from @rules_cc."""

load(":copts.bzl", "UNOPTIMISED")
load(":precompiled_header.bzl", "precompiled_header_for")

# The folders that .bazelrc compiles whole with a sanitizer.
_SANITIZED_FOLDERS = ["backends", "base", "service"]

_USE_PRECOMPILED_HEADER = ["-include", "precompiled.h", "-fpch-deps", "-Winvalid-pch", "-Wno-error=invalid-pch"]

def _if_enabled(values):
    return select({"//tools/bazel:no_precompiled_headers": [], "//conditions:default": values})

def _with_precompiled_header(name, deps_attribute, attributes):
    # Bazel's own packages load these rules too.
    if native.repository_name() != "@":
        return attributes
    if not any([source.endswith(".cc") for source in attributes.get("srcs", [])]):
        return attributes

    # GCC accepts a header precompiled at -O2 here too, but then makes other code of Highway's loops.
    copts = attributes.get("copts", [])
    if "-O3" in copts:
        return attributes

    mode = "unoptimised" if "-O0" in copts else "optimised"
    if native.package_name().split("/")[0] in _SANITIZED_FOLDERS:
        mode = select({"//tools/bazel:sanitizer": "sanitized", "//conditions:default": mode})
    precompiled_header_for(
        name = name + "_precompiled_header",
        testonly = attributes.get("testonly"),
        mode = mode,
        deps = attributes.get("deps", []) + attributes.get("implementation_deps", []),
        tags = ["manual"],
        visibility = ["//visibility:private"],
    )

    # This has no effect at -O1, but -O2 implies it, and so the header precompiled at -O2 requires it.
    matching = ["-munroll-only-small-loops"] if "-O1" in copts else []
    return attributes | {
        "copts": copts + _if_enabled(_USE_PRECOMPILED_HEADER + matching),
        deps_attribute: attributes.get(deps_attribute, []) + _if_enabled([name + "_precompiled_header"]),
    }

def cc_library(name, **attributes):
    # buildifier: disable=native-cc-library
    native.cc_library(name = name, **_with_precompiled_header(name, "implementation_deps", attributes))

def cc_binary(name, **attributes):
    # buildifier: disable=native-cc-binary
    native.cc_binary(name = name, **_with_precompiled_header(name, "deps", attributes))

# A test's own sources take longer to optimise than to run. What it tests is optimised as usual.
def cc_test(name, copts = UNOPTIMISED, **attributes):
    attributes |= {"copts": copts, "testonly": True}

    # buildifier: disable=native-cc-test
    native.cc_test(name = name, **_with_precompiled_header(name, "deps", attributes))
