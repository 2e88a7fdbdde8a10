#!/usr/bin/env bash
# Succeeds if the daemon in this container answers gRPC's health check with SERVING. It reads the
# daemon's own variables, and for mutual TLS the client's QUERN_TLS_CERT and QUERN_TLS_KEY.
set -euo pipefail

# gRPC frames: an uncompressed flag, a length, and then the message.
readonly REQUEST='\0\0\0\0\0'
readonly SERVING=' 00 00 00 00 02 08 01'

address=${QUERND_LISTEN%%,*}
url=http${QUERND_TLS_CERT:+s}://localhost:${address##*:}/grpc.health.v1.Health/Check

# The certificate need not name localhost, and nothing secret is sent.
options=(--silent --show-error --max-time 5 --noproxy '*' --http2-prior-knowledge --insecure)
if [[ ${QUERND_TLS_CLIENT_CA:-} ]]; then
  options+=(--cert "${QUERN_TLS_CERT:?mutual TLS needs it}" --key "${QUERN_TLS_KEY:?mutual TLS needs it}")
fi

answer=$(printf %b "$REQUEST" |
  curl "${options[@]}" -H 'content-type: application/grpc' -H 'te: trailers' --data-binary @- "$url" |
  od --address-radix=n --format=x1)
if [[ $answer != "$SERVING" ]]; then
  echo "quernd is not serving" >&2
  exit 1
fi
