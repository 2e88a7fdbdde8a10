"""Compiles CUDA C++ ahead of time."""

load("@rules_cc//cc:defs.bzl", "cc_library")

# Machine code for Turing, Ampere and Ada, and Hopper, and PTX from which drivers compile for later cards.
_CODE = [
    "arch=compute_75,code=sm_75",
    "arch=compute_80,code=sm_80",
    "arch=compute_90,code=sm_90",
    "arch=compute_90,code=compute_90",
]

def nvcc_library(name, srcs, hdrs):
    """Defines a library of .cu files.

    It links the static CUDA runtime, which looks for a driver only when it is first called. So a
    program that has it still starts on any machine.

    Args:
      name: The library.
      srcs: Its .cu files.
      hdrs: The headers that they include, which must be plain C++.
    """
    for source in srcs:
        native.genrule(
            name = source.replace(".cu", "_object"),
            srcs = [source] + hdrs,
            outs = [source + ".pic.o"],
            cmd = " ".join(
                ["$(location @env//:nvcc) -std=c++20 -O2 -I. -Xcompiler=-fPIC -compress-mode=size"] +
                ["-gencode=" + code for code in _CODE] +
                ["-c $(location %s) -o $@" % source],
            ),
            tools = ["@env//:nvcc"],
        )
    cc_library(
        name = name,
        srcs = [source + ".pic.o" for source in srcs],
        hdrs = hdrs,
        deps = ["@env//:cuda_runtime"],
    )
