"""Unity builds: a target's sources are joined and compiled as one file.

Most of the time that GCC spends on a short source goes to instantiating the libraries' templates,
which it then does once for the target. So names must be unique within a target, even private ones.
"""

def joined_sources(name, srcs, textual_hdrs, testonly):
    """Returns `srcs` with its C++ sources replaced by one generated file.

    Args:
      name: The target.
      srcs: Its sources and private headers.
      textual_hdrs: Those of the target. A source that is one includes itself, and stays apart.
      testonly: That of the target.

    Returns:
      The new `srcs`.
    """
    sources = [source for source in srcs if source.endswith(".cc") and source not in textual_hdrs]
    if len(sources) < 2:
        return srcs

    # Copies rather than includes, so that only this target depends on the sources.
    native.genrule(
        name = name + "_join",
        testonly = testonly,
        srcs = sources,
        outs = [name + "_unity.cc"],
        cmd = """for source in $(SRCS); do echo "#line 1 \\"$$source\\""; cat $$source; done >$@""",
        tags = ["manual"],
        visibility = ["//visibility:private"],
    )
    return [name + "_unity.cc"] + [source for source in srcs if source not in sources]
