#!/usr/bin/env bash
# Runs the archive in a bare Debian, and builds and runs the image on top of that. It needs root,
# debootstrap and buildah, and takes what ./run dist has made.
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/../.."

scratch=$(mktemp -d)
base=$scratch/base
export BUILDAH_ISOLATION=chroot
buildah() { command buildah --root "$scratch/images" --runroot "$scratch/run" --storage-driver vfs "$@"; }
trap 'rm -rf --one-file-system "$scratch"' EXIT

debootstrap --variant=minbase bookworm "$base" >/dev/null
bare=$(buildah from scratch)
buildah add --quiet "$bare" "$base" / >/dev/null
buildah commit --quiet "$bare" bare-debian >/dev/null

echo "==> The archive, in a folder with an awkward name"
folder="/srv/Zoë's tools"
buildah add --quiet "$bare" dist/quern-linux-x86_64.tar.gz "$folder/" >/dev/null
buildah run --user 65534 "$bare" -- env -i "PATH=$folder/quern/bin:/usr/bin" \
  "$folder/quern/examples/demo.sh"

echo "==> The image"
buildah build --quiet --format docker --file docker/Dockerfile --tag quern --pull-never \
  --build-arg BASE_IMAGE=localhost/bare-debian --build-context archive=dist/quern . >/dev/null
# shellcheck disable=SC2016  # The container expands it.
buildah run --env QUERND_LISTEN=127.0.0.1:17440 --env QUERND_METRICS_LISTEN=off \
  --env QUERN_SERVER=127.0.0.1:17440 "$(buildah from --pull-never quern)" -- bash -euxc '
  [[ $(id -u) == 10001 && -e /opt/quern/lib/libnvrtc.so.13 && -s /etc/OpenCL/vendors/nvidia.icd ]]
  if quern-healthcheck; then exit 1; fi
  coproc DAEMON { exec tini -s -- quernd --stop-on-stdin-close; }
  daemon=$DAEMON_PID
  read -r <&"${DAEMON[0]}"
  quern-healthcheck
  quern jobs wait "$(quern --detach collatz scan 1 1e6)" | grep 837799
  kill "$daemon" && wait "$daemon"'
buildah images quern
