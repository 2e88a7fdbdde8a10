load("//tools/bazel:precompiled_header.bzl", "precompiled_headers")

package(default_visibility = ["//visibility:public"])

precompiled_headers()
