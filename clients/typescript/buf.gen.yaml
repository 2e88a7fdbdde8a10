version: v2
clean: true
inputs:
  - directory: ../../proto
    exclude_paths:
      - ../../proto/grpc/reflection
plugins:
  - local: node_modules/.bin/protoc-gen-es
    out: src/gen
    opt:
      - target=ts
      - import_extension=js
