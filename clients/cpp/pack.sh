#!/usr/bin/env bash
# Usage: pack.sh ARCHIVE OBJECT_OR_HEADER... Bazel runs this for archive.bzl.
set -euo pipefail

archive=$1
shift
stage=$(mktemp -d)
trap 'rm -rf "$stage"' EXIT
root=$stage/quern-cpp
mkdir -p "$root/lib/pkgconfig"

as_installed() { sed -E -f clients/cpp/installed_paths.sed "$@"; }

objects=()
for file; do
  if [[ $file == *.o ]]; then
    objects+=("$file")
  else
    header=$root/include/$(as_installed <<<"${file#*/bin/proto/}")
    mkdir -p "$(dirname "$header")"
    as_installed "$file" >"$header"
  fi
done
"$AR" qcsD "$root/lib/libquern.a" "${objects[@]}"

version=$(sed -nE 's/.*kVersion = "(.*)";/\1/p' base/version.h)
sed "s/@VERSION@/$version/" clients/cpp/quern.pc.in >"$root/lib/pkgconfig/quern.pc"
install -m 644 -t "$root" clients/cpp/{LICENSE,README.md}
tar --create --gzip --sort=name --owner=0 --group=0 --file "$archive" --directory "$stage" quern-cpp
