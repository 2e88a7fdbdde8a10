"""Precompiled headers, which spare GCC parsing the libraries' headers again for each source file.

cc.bzl has every source include `precompiled.h` first. GCC loads `precompiled.h.gch` in its place if
that was compiled with the same options, and otherwise warns and reads the text.
"""

load("@bazel_tools//tools/build_defs/cc:action_names.bzl", "CPP_COMPILE_ACTION_NAME")
load("@bazel_tools//tools/cpp:toolchain_utils.bzl", "find_cpp_toolchain", "use_cpp_toolchain")
load(":copts.bzl", "SANITIZED", "UNOPTIMISED")

# The stand-in for rules_cc has neither to load.
_CcInfo = CcInfo  # buildifier: disable=native-cc-info
_cc_common = cc_common  # buildifier: disable=native-cc-common

# A header precompiled at -O2 also serves -O1.
_MODES = {"optimised": [], "sanitized": SANITIZED, "unoptimised": UNOPTIMISED}

# The files of tools/precompiled that each precompiled header joins.
_CONTENTS = {
    "common": ["common.h"],
    "grpc": ["common.h", "grpc.h"],
    "grpc_test": ["common.h", "grpc.h", "test.h"],
    "none": [],
    "test": ["common.h", "test.h"],
}

def _precompile(ctx, header):
    toolchain = find_cpp_toolchain(ctx)
    features = _cc_common.configure_features(ctx = ctx, cc_toolchain = toolchain)
    action = {"action_name": CPP_COMPILE_ACTION_NAME, "feature_configuration": features}
    variables = _cc_common.create_compile_variables(
        cc_toolchain = toolchain,
        feature_configuration = features,
        use_pic = True,
        user_compile_flags = ctx.fragments.cpp.copts + ctx.fragments.cpp.cxxopts + ctx.attr.copts,
    )
    precompiled = ctx.actions.declare_file(header.basename + ".gch", sibling = header)
    ctx.actions.run(
        executable = _cc_common.get_tool_for_action(**action),
        arguments = _cc_common.get_memory_inefficient_command_line(variables = variables, **action) + [
            # With -MD it records its inputs, which -fpch-deps then reports to Bazel for each source.
            "-MD",
            "-MF/dev/null",
            "-xc++-header",
            header.path,
            "-o" + precompiled.path,
        ],
        inputs = depset([header], transitive = [toolchain.all_files]),
        outputs = [precompiled],
        use_default_shell_env = True,
        mnemonic = "CppPrecompile",
        progress_message = "Precompiling %{label}",
    )
    return precompiled

def _precompiled_header_impl(ctx):
    header = ctx.actions.declare_file(ctx.label.name + "/precompiled.h")
    ctx.actions.run_shell(
        command = 'cat /dev/null "$@" >' + header.path,
        arguments = [file.path for file in ctx.files.srcs],
        inputs = ctx.files.srcs,
        outputs = [header],
    )
    files = [header] + ([_precompile(ctx, header)] if ctx.files.srcs else [])
    return _CcInfo(compilation_context = _cc_common.create_compilation_context(
        headers = depset(files),
        quote_includes = depset([header.dirname]),
    ))

_precompiled_header = rule(
    implementation = _precompiled_header_impl,
    attrs = {"copts": attr.string_list(), "srcs": attr.label_list(allow_files = True)},
    fragments = ["cpp"],
    toolchains = use_cpp_toolchain(),
)

# buildifier: disable=unnamed-macro
def precompiled_headers():
    """Defines each of the contents in each mode. Only those that some target uses are built."""
    for contents, srcs in _CONTENTS.items():
        for mode, copts in _MODES.items():
            _precompiled_header(name = contents + "_" + mode, srcs = srcs, copts = copts, tags = ["manual"])

def _contents_for(deps):
    libraries = {
        linker_input.owner.name: True
        for dep in deps
        if _CcInfo in dep
        for linker_input in dep[_CcInfo].linking_context.linker_inputs.to_list()
        if linker_input.owner.workspace_name == "env"
    }
    if "grpc" in libraries or "protobuf" in libraries:
        return "grpc_test" if "gtest" in libraries else "grpc"
    if "gtest" in libraries:
        return "test"
    return "common" if "absl" in libraries else "none"

def _precompiled_header_for_impl(ctx):
    name = _contents_for(ctx.attr.deps) + "_" + ctx.attr.mode
    return [header[_CcInfo] for header in ctx.attr._headers if header.label.name == name]

precompiled_header_for = rule(
    doc = "The precompiled header for a target. It has gRPC or GoogleTest only if the target links them.",
    implementation = _precompiled_header_for_impl,
    attrs = {
        "deps": attr.label_list(allow_files = True, doc = "Those of the target, which may include linker scripts."),
        "mode": attr.string(values = _MODES.keys()),
        "_headers": attr.label_list(default = [
            "//tools/precompiled:%s_%s" % (contents, mode)
            for contents in _CONTENTS
            for mode in _MODES
        ]),
    },
)
