"""Bazel's C++ rules, with precompiled headers and unity builds. BUILD files get them from @rules_cc.

--define=compile_separately=true turns both off.
"""

load(":copts.bzl", "UNOPTIMISED")
load(":precompiled_header.bzl", "precompiled_header_for")
load(":unity.bzl", "joined_sources")

# The folders that .bazelrc compiles whole with a sanitizer.
_SANITIZED_FOLDERS = ["backends", "base", "service"]

_USE_PRECOMPILED_HEADER = ["-include", "precompiled.h", "-fpch-deps", "-Winvalid-pch", "-Wno-error=invalid-pch"]

def _if_enabled(values, otherwise = []):
    return select({"//tools/bazel:compile_separately": otherwise, "//conditions:default": values})

def _quick_to_compile(name, deps_attribute, attributes):
    # Bazel's own packages load these rules too.
    if native.repository_name() != "@":
        return attributes
    if not any([source.endswith(".cc") for source in attributes.get("srcs", [])]):
        return attributes

    # The hot loops. GCC would accept a header precompiled at -O2, but then makes other code of them.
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

    # -O2 implies these, and so the header precompiled at -O2 requires them.
    matching = ["-munroll-only-small-loops", "-mvzeroupper"] if "-O1" in copts else []
    srcs = attributes["srcs"]
    joined = joined_sources(name, srcs, attributes.get("textual_hdrs", []), attributes.get("testonly"))
    return attributes | {
        "srcs": _if_enabled(joined, srcs),
        "copts": copts + _if_enabled(_USE_PRECOMPILED_HEADER + matching),
        deps_attribute: attributes.get(deps_attribute, []) + _if_enabled([name + "_precompiled_header"]),
    }

def cc_library(name, **attributes):
    # buildifier: disable=native-cc-library
    native.cc_library(name = name, **_quick_to_compile(name, "implementation_deps", attributes))

def cc_binary(name, **attributes):
    # buildifier: disable=native-cc-binary
    native.cc_binary(name = name, **_quick_to_compile(name, "deps", attributes))

# A test's own sources take longer to optimise than to run. What it tests is optimised as usual.
def cc_test(name, copts = UNOPTIMISED, **attributes):
    attributes |= {"copts": copts, "testonly": True}

    # buildifier: disable=native-cc-test
    native.cc_test(name = name, **_quick_to_compile(name, "deps", attributes))
