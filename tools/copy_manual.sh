#!/usr/bin/env bash
# Copies the manual into a folder, with its examples and every file that it links to. Each keeps its
# path in the checkout, so that the links still work. tools/dist.sh fills the archive with this.
set -euo pipefail

target=$(realpath "${1:?Usage: tools/copy_manual.sh FOLDER}")
cd "$(dirname "${BASH_SOURCE[0]}")/.."

cp --recursive --parents --target-directory "$target" \
  ./*.md LICENSE docs examples clients/*/README.md docker/prometheus/alerts.yml proto/*/
