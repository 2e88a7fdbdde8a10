"""Embeds kernel source files in the binary."""

load("@rules_cc//cc:defs.bzl", "cc_library")

def embedded_source(name, srcs, symbol, **kwargs):
    """Defines a header `name.h` whose string constant `symbol` holds `srcs`, joined in order.

    Args:
      name: The library, and the stem of its header.
      srcs: Files in the kernel dialect.
      symbol: The constant's name, with its namespace.
      **kwargs: Passed to cc_library.
    """
    native.genrule(
        name = name + "_generate",
        srcs = srcs,
        outs = [name + ".h"],
        cmd = "$(location //tools/bazel:embed.sh) %s $(SRCS) > $@" % symbol,
        tools = ["//tools/bazel:embed.sh"],
    )
    cc_library(name = name, hdrs = [name + ".h"], **kwargs)
