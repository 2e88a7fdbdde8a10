load("@rules_cc//cc:defs.bzl", "cc_binary", "cc_library")

cc_library(
    name = "api",
    hdrs = ["api.h"],
    visibility = ["//benchmarks:__pkg__"],
)

cc_library(
    name = "frames",
    srcs = ["frames.cc"],
    hdrs = ["frames.h"],
    visibility = ["//clients/cli:__pkg__"],
    deps = ["//base:spin"],
)

cc_library(
    name = "session",
    srcs = [
        "failure.cc",
        "messages.cc",
        "relay.cc",
        "resources.cc",
        "session.cc",
    ],
    hdrs = [
        "failure.h",
        "messages.h",
        "relay.h",
        "resources.h",
        "session.h",
    ],
    deps = [
        ":api",
        ":frames",
        "//proto:session_upb",
    ],
    alwayslink = True,
)

# It needs only the C library, and shows only BEAGLE's functions.
cc_binary(
    name = "libhmsbeagle.so.1",
    srcs = glob(["api_*.cc"]) + ["instance.h"],
    linkopts = [
        "-Wl,-soname,libhmsbeagle.so.1",
        "-Wl,--version-script=$(location exports.lds)",
        "-Wl,--no-undefined",
        "-Wl,-Bsymbolic",
        "-Wl,--strip-all",
        "-static-libgcc",
        "-l:libstdc++.a",
        "-ldl",
    ],
    linkshared = True,
    visibility = ["//:__pkg__"],
    deps = [
        "exports.lds",
        ":session",
        "//base:version",
    ],
)
