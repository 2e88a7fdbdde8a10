"""Called by Bazel's default WORKSPACE suffix."""

# buildifier: disable=unnamed-macro
def rules_java_dependencies():
    pass

# buildifier: disable=unnamed-macro
def rules_java_toolchains():
    pass
