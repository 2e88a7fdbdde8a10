load("@rules_cc//cc:defs.bzl", "cc_binary")

cc_binary(
    name = "quern-bench",
    testonly = True,
    srcs = [
        "beagle.cc",
        "collatz.cc",
        "formula.cc",
        "life.cc",
        "likelihood.cc",
        "likelihood_inputs.h",
        "main.cc",
        "workloads.h",
    ],
    visibility = ["//:__pkg__"],
    deps = [
        "//backends:discovery",
        "//base:grpc_polling",
        "//clients/beagle:api",
        "//clients/cpp:client",
        "//kernels/collatz:engine",
        "//kernels/formula:engine",
        "//kernels/life:engine",
        "//kernels/likelihood:engine",
        "//tests/reference:collatz",
        "//tests/reference:life",
        "//tests/reference:likelihood",
        "@env//:benchmark",
        "@env//:eigen",
    ],
)
