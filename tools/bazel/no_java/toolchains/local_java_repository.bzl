"""Called by Bazel's default WORKSPACE suffix."""

def local_java_repository(**_kwargs):
    pass
