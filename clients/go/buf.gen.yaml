version: v2
inputs:
  - directory: ../../proto
    paths:
      - ../../proto/quern
managed:
  enabled: true
  override:
    - file_option: go_package
      value: quern.example/quern/quernpb
  # These keep their standard packages, since a program may register each proto file only once.
  disable:
    - path: google
    - path: grpc
plugins:
  - local: [go, -C, tools, tool, protoc-gen-go]
    out: .
    opt: module=quern.example/quern
  - local: [go, -C, tools, tool, protoc-gen-go-grpc]
    out: .
    opt: module=quern.example/quern
