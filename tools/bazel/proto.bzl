"""C++ libraries from the files under //proto, whose imports are relative to that folder."""

load("@rules_cc//cc:defs.bzl", "cc_library")
load(":copts.bzl", "LIGHTLY_OPTIMISED")

# The daemon's services are synchronous, so its stubs leave out the API of completion queues.
_DAEMON_OPTIONS = "allow_cq_api=false,additional_header_includes=proto/deferred_decoding.h"

# The target's suffix, the folder, the plugin's options and what the code depends on.
_STUBS = [
    ("_grpc", "", "", "@env//:grpc"),
    ("_daemon_grpc", "daemon/", _DAEMON_OPTIONS, "//proto:deferred_decoding"),
]

def cc_proto(name, src, deps = [], has_service = False):
    """Defines `name` with the messages of `src`, and the stubs of its service if it has one.

    Those are `name_grpc` for clients, and `name_daemon_grpc`, which leaves requests undecoded.

    Args:
      name: The library of messages.
      src: A .proto file.
      deps: The cc_proto targets that `src` imports.
      has_service: Whether to generate gRPC stubs as well.
    """
    stem = src.removesuffix(".proto")
    outs = [stem + ".pb.cc", stem + ".pb.h"]
    protoc = "$(location @env//:bin/protoc) -Iproto $(location %s)" % src
    command = protoc + " --cpp_out=$(RULEDIR)"
    stubs = _STUBS if has_service else []
    for _, folder, options, _ in stubs:
        outs += [folder + stem + ".grpc.pb.cc", folder + stem + ".grpc.pb.h"]
        command += " && %s --grpc_out=%s:$(RULEDIR)/%s" % (protoc, options, folder)
        command += " --plugin=protoc-gen-grpc=$(location @env//:bin/grpc_cpp_plugin)"

    native.filegroup(name = name + "_sources", srcs = [src] + [dep + "_sources" for dep in deps])
    native.genrule(
        name = name + "_generate",
        srcs = [src] + [dep + "_sources" for dep in deps],
        outs = outs,
        cmd = command,
        tools = ["@env//:bin/grpc_cpp_plugin", "@env//:bin/protoc"],
    )
    cc_library(
        name = name,
        srcs = [stem + ".pb.cc"],
        hdrs = [stem + ".pb.h"],
        copts = ["-w"],
        includes = ["."],
        deps = deps + ["@env//:protobuf"],
        # Reflection serves a file only if its descriptor is linked in.
        alwayslink = True,
    )
    for suffix, folder, _, dep in stubs:
        cc_library(
            name = name + suffix,
            srcs = [folder + stem + ".grpc.pb.cc"],
            hdrs = [folder + stem + ".grpc.pb.h"],
            copts = LIGHTLY_OPTIMISED + ["-w"],
            includes = [folder.rstrip("/")] if folder else [],
            deps = [name, dep],
        )

def upb_proto(name, srcs, well_known):
    """Defines `name` with upb's C messages, which need no shared library.

    Args:
      name: The library.
      srcs: The .proto files, with all of this folder's that they import.
      well_known: The files of protobuf's own that they import.
    """
    stems = [file.removesuffix(".proto") for file in srcs + well_known]
    tables = ["upb/%s.upb_minitable.c" % stem for stem in stems]
    headers = ["upb/%s.%s.h" % (stem, kind) for stem in stems for kind in ["upb", "upb_minitable"]]
    plugins = ["upb", "upb_minitable"]
    native.genrule(
        name = name + "_generate",
        srcs = srcs,
        outs = tables + headers,
        cmd = " ".join(["$(location @env//:bin/protoc) -Iproto"] + srcs + well_known + [
            "--plugin=$(location @env//:bin/protoc-gen-{0}) --{0}_out=$(RULEDIR)/upb".format(plugin)
            for plugin in plugins
        ]),
        tools = ["@env//:bin/protoc"] + ["@env//:bin/protoc-gen-" + plugin for plugin in plugins],
    )
    cc_library(
        name = name,
        srcs = tables,
        hdrs = headers,
        copts = ["-w"],
        includes = ["upb"],
        deps = ["@env//:upb"],
    )
