# The Maven build runs this, with programs that it has put in target/tools.
version: v2
clean: true
inputs:
  - directory: ../../proto
    paths:
      - ../../proto/quern
managed:
  enabled: true
  override:
    - file_option: java_package
      path: quern/v1
      value: quern.v1
  # Their classes come from the standard libraries.
  disable:
    - path: google
    - path: grpc
plugins:
  - protoc_builtin: java
    protoc_path: target/tools/protoc.exe
    out: target/generated-sources/proto
  - local: target/tools/protoc-gen-grpc-java.exe
    out: target/generated-sources/proto
