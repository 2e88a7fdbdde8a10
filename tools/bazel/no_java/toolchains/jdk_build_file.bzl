"""Loaded by Bazel's default WORKSPACE suffix."""

JDK_BUILD_TEMPLATE = ""
