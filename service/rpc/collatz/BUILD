load("@rules_cc//cc:defs.bzl", "cc_library", "cc_test")
load("//tools/bazel:copts.bzl", "UNOPTIMISED")

cc_library(name = "messages", srcs = ["collatz_messages.cc", "collatz_merge.cc"], hdrs = ["collatz_messages.h"], deps = ["//kernels/collatz:engine", "//proto:collatz"])

cc_library(name = "service", srcs = ["collatz_service.cc"], hdrs = ["collatz_service.h"], visibility = ["//service:__pkg__"], deps = [":messages", "//service/rpc/common:files", "//kernels/collatz/exact:single_numbers", "//service/rpc/common:call", "//service/rpc/common:named_service", "//proto:collatz_daemon_grpc"])

cc_test(name = "collatz_messages_test", size = "small", srcs = ["collatz_messages_test.cc"], copts = UNOPTIMISED, deps = [":messages", "//service/rpc/common:testing"])
