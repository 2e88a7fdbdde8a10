"""Tests that run on every device, and so also make up quern-selftest."""

load("@rules_cc//cc:defs.bzl", "cc_library", "cc_test")
load(":copts.bzl", "LIGHTLY_OPTIMISED")

def device_test(name, srcs, deps):
    """Defines the test `name` and the library `name_cases`, which holds its cases.

    Args:
      name: The test.
      srcs: GoogleTest cases.
      deps: What they need besides //backends:testing.
    """
    cc_library(
        name = name + "_cases",
        testonly = True,
        srcs = srcs,
        copts = LIGHTLY_OPTIMISED,
        visibility = ["//tests:__subpackages__"],
        deps = deps + ["//backends:testing"],
        alwayslink = True,
    )
    cc_test(
        name = name,
        timeout = "long",
        deps = [name + "_cases", "//tests/selftest:main"],
        # Without this, a machine that lost its OpenCL driver would pass on the CPU alone.
        args = ["--require=opencl:0"],
    )
