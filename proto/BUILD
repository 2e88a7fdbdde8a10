load("//tools/bazel:proto.bzl", "cc_proto")

package(default_visibility = [":users"])

package_group(
    name = "users",
    packages = [
        "//clients/...",
        "//service/...",
        "//tests/...",
    ],
)

cc_proto(
    name = "rpc_status",
    src = "google/rpc/status.proto",
)

cc_proto(
    name = "error_details",
    src = "google/rpc/error_details.proto",
)

cc_proto(
    name = "health",
    src = "grpc/health/v1/health.proto",
)

cc_proto(
    name = "common",
    src = "quern/v1/common.proto",
)

[
    cc_proto(
        name = service,
        src = "quern/v1/%s.proto" % service,
        has_service = True,
        deps = [":common"],
    )
    for service in [
        "collatz",
        "data",
        "devices",
        "formula",
        "life",
        "likelihood",
    ]
]
