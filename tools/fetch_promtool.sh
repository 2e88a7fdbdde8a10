#!/usr/bin/env bash
# Unpacks Debian's promtool into a folder, without root, since conda-forge has none. With that
# folder on PATH, the tests check the daemon's metrics with it.
set -euo pipefail

readonly FOLDER=${1:?Usage: tools/fetch_promtool.sh FOLDER}
[[ -x $FOLDER/promtool ]] && exit

scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
mkdir -p "$FOLDER" "$scratch/lists/partial"
options=(-qq -o "Dir::State::Lists=$scratch/lists" -o "Dir::Cache=$scratch" -o APT::Sandbox::User=root)
apt-get "${options[@]}" update
# It has had a package of its own since Debian 13.
package=$(apt-cache "${options[@]}" search --names-only '^promtool$' | cut -d' ' -f1)
(cd "$scratch" && apt-get "${options[@]}" download "${package:-prometheus}")
dpkg-deb --extract "$scratch"/*.deb "$scratch/root"
install "$scratch/root/usr/bin/promtool" "$FOLDER"
