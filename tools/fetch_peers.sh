#!/usr/bin/env bash
# Unpacks Debian's Prometheus, promtool, Golly, MrBayes and BEAGLE under a folder, without root. With
# QUERN_PEERS set to that folder and its usr/bin on PATH, the tests use them as if they were installed.
set -euo pipefail

readonly ROOT=${1:?Usage: tools/fetch_peers.sh FOLDER}
[[ -e $ROOT/.complete && -e $ROOT/usr/bin/bgolly && -e $ROOT/usr/bin/prometheus ]] && exit

scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
mkdir -p "$ROOT" "$scratch/lists/partial"
options=(-qq -o "Dir::State::Lists=$scratch/lists" -o "Dir::Cache=$scratch" -o APT::Sandbox::User=root)
apt-get "${options[@]}" update
# promtool has had a package of its own since Debian 13.
mapfile -t promtool < <(apt-cache "${options[@]}" search --names-only '^promtool$' | cut -d' ' -f1)
mapfile -t libraries < <(apt-cache "${options[@]}" depends mrbayes | grep -oE 'lib(hmsbeagle|readline)\w+')
(cd "$scratch" && apt-get "${options[@]}" download prometheus "${promtool[@]}" golly mrbayes "${libraries[@]}")
for package in "$scratch"/*.deb; do dpkg-deb --extract "$package" "$ROOT"; done
touch "$ROOT/.complete"
