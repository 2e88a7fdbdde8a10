exports_files(
    ["idempotency.txt"],
    visibility = ["//clients/cpp:__pkg__"],
)
