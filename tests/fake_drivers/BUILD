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

cc_binary(
    name = "libfaulty_opencl.so",
    testonly = True,
    srcs = ["faulty_opencl.cc"],
    linkopts = ["-ldl"],
    linkshared = True,
)

cc_binary(
    name = "libfaulty_system.so",
    testonly = True,
    srcs = ["faulty_system.cc"],
    linkopts = ["-ldl"],
    linkshared = True,
)
