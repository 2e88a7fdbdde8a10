version: v2
# baseline.binpb is the API that programs may rely on. To extend it at a release, from the root:
#   buf build proto --exclude-source-info -o proto/baseline.binpb
breaking:
  use:
    - FILE
  # The baseline declares no idempotency levels, and declaring one does not change the wire. Remove
  # this when the baseline is next extended. Until then tests/clients/idempotency.txt pins them.
  except:
    - RPC_SAME_IDEMPOTENCY_LEVEL
lint:
  use:
    - STANDARD
    - COMMENT_MESSAGE
    - COMMENT_RPC
    - COMMENT_SERVICE
  ignore:
    - google
    - grpc
