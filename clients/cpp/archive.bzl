"""The C++ client as an archive for projects that do not use Bazel."""

load("@bazel_tools//tools/cpp:toolchain_utils.bzl", "find_cpp_toolchain", "use_cpp_toolchain")

# The stand-in for rules_cc has no providers to load.
_CcInfo = CcInfo  # buildifier: disable=native-cc-info

def _is_message_header(file):
    return file.basename.endswith(".pb.h") and not file.basename.endswith(".grpc.pb.h")

def _client_archive_impl(ctx):
    library = ctx.attr.library[_CcInfo]
    objects = [
        file
        for linker_input in library.linking_context.linker_inputs.to_list()
        for part in linker_input.libraries
        for file in part.pic_objects
    ]
    headers = ctx.files.hdrs + [
        file
        for file in library.compilation_context.headers.to_list()
        if _is_message_header(file)
    ]
    version = ctx.attr._version[_CcInfo].compilation_context.direct_headers
    archive = ctx.actions.declare_file(ctx.label.name + ".tar.gz")
    ctx.actions.run(
        executable = ctx.executable._pack,
        arguments = [file.path for file in [archive] + objects + headers],
        inputs = objects + headers + version + ctx.files._extras,
        outputs = [archive],
        env = {"AR": find_cpp_toolchain(ctx).ar_executable},
        use_default_shell_env = True,
        mnemonic = "PackClient",
    )
    return DefaultInfo(files = depset([archive]))

client_archive = rule(
    implementation = _client_archive_impl,
    attrs = {
        "hdrs": attr.label_list(allow_files = True, doc = "Installed beside those of the messages."),
        "library": attr.label(providers = [_CcInfo], doc = "Packed with all that it depends on."),
        "_extras": attr.label_list(
            allow_files = True,
            default = ["LICENSE", "README.md", "installed_paths.sed", "quern.pc.in"],
        ),
        "_pack": attr.label(allow_single_file = True, cfg = "exec", default = "pack.sh", executable = True),
        "_version": attr.label(default = "//base:version"),
    },
    toolchains = use_cpp_toolchain(),
)
