version: v2
# baseline.binpb is the API that programs may rely on. To extend it at a release, from the root:
#   buf build proto --exclude-source-info -o proto/baseline.binpb
breaking:
  use:
    - FILE
lint:
  use:
    - STANDARD
    - COMMENT_MESSAGE
    - COMMENT_RPC
    - COMMENT_SERVICE
  ignore:
    - google
    - grpc
