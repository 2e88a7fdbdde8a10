load("@rules_cc//cc:defs.bzl", "cc_binary")

cc_binary(
    name = "libsingle_precision_opencl.so",
    testonly = True,
    srcs = ["single_precision_opencl.cc"],
    linkshared = True,
)

cc_binary(
    name = "libmismatched_cuda.so",
    testonly = True,
    srcs = ["mismatched_cuda.cc"],
    linkshared = True,
    deps = ["//backends/cuda:driver"],
)
