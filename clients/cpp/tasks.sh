#!/usr/bin/env bash
# Installs the C++ client, whose other tasks are those of the daemon. Run through ./run tools.
set -euo pipefail

here=$(dirname "$(realpath "${BASH_SOURCE[0]}")")
root=$here/../..

install_in() {
  local flags program
  "$root/run" bazel build //clients/cpp:quern-cpp
  cd "$1"
  tar --extract --file "$root/bazel-bin/clients/cpp/quern-cpp.tar.gz"
  cp example.txt example.cc
  sed -E -f "$here/installed_paths.sed" "$here/scenario.cc" >scenario.cc

  flags=$(PKG_CONFIG_PATH=quern-cpp/lib/pkgconfig:$PKG_CONFIG_PATH pkg-config --cflags --libs quern)
  for program in example scenario; do
    # shellcheck disable=SC2086  # They are many words.
    x86_64-conda-linux-gnu-g++ -std=c++20 "$program.cc" $flags -o "$program"
  done
}

case "$*" in
  generate) echo "No generated C++ is committed: Bazel makes it from proto/." ;;
  lint) echo "./run lint checks the C++ client." ;;
  "lint --fix") echo "./run lint --fix formats the C++ client." ;;
  test) echo "./run test tests the C++ client." ;;
  check) echo "./run lint and ./run test check the C++ client." ;;
  "install "?*) install_in "$2" ;;
  *) echo "Usage: $0 generate | lint [--fix] | test | check | install FOLDER" >&2 && exit 2 ;;
esac
