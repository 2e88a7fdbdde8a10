workspace(name = "quern")

load("//tools/bazel:environment.bzl", "conda_environment")
load("//tools/bazel:offline.bzl", "stand_in_for_downloads")

stand_in_for_downloads()

conda_environment(name = "env")
