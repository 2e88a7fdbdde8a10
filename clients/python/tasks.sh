#!/usr/bin/env bash
# Generates, lints, tests and installs the Python client. Run through ./run tools.
set -euo pipefail

here=$(dirname "$(realpath "${BASH_SOURCE[0]}")")
root=$(realpath "$here/../..")
venv=${XDG_CACHE_HOME:-$HOME/.cache}/quern/python-client
export UV_PYTHON=${CONDA_PREFIX:?run this through ./run tools}/bin/python UV_SYSTEM_CERTS=1

sync_venv() {
  uv venv --quiet --allow-existing "$venv"
  uv pip sync --quiet --python "$venv" "$here/requirements-dev.txt"
}

generate() {
  rm -f "$here"/src/quern/v1/*_pb2.py{,i}
  protoc --proto_path="$root/proto" --python_out="$here/src" --pyi_out="$here/src" \
    "$root"/proto/quern/v1/*.proto
  copy_grpc_experiments >"$here/src/quern/_grpc_experiments.py"
}

copy_grpc_experiments() {
  local header=$root/base/grpc_polling.h
  echo '"""The gRPC setting of base/grpc_polling.h, from which ./run generate makes this file."""'
  echo
  sed -nE 's/.*kPollingVariable = (".*");/VARIABLE = \1/p' "$header"
  sed -nE 's|^ *(".*") *// Also for Python.*|SETTING = \1|p' "$header"
}

# The example runs on the wheel, and the scenario on an install from the checkout's git URL.
install_in() {
  local folder=$1
  uv build --quiet --wheel --out-dir "$folder" "$here"
  install_program "$folder/example" "$folder/example.txt" "$folder"/quern-*.whl
  install_program "$folder/scenario" "$here/tests/scenario.py" \
    "git+file://$root#subdirectory=clients/python"
}

install_program() {
  local program=$1 source=$2 package=$3
  uv venv --quiet "$program.venv"
  uv pip install --quiet --python "$program.venv" --constraints "$here/requirements-dev.txt" "$package"
  { echo "#!$program.venv/bin/python" && cat "$source"; } >"$program"
  chmod +x "$program"
}

case "$*" in
  generate) generate ;;
  pin)
    cd "$here" && uv pip compile --quiet --all-extras --no-header --no-annotate \
      --output-file requirements-dev.txt pyproject.toml requirements-dev.in
    ;;
  lint) sync_venv && cd "$here" && mypy --python-executable "$venv/bin/python" ;;
  "lint --fix") echo "./run lint --fix formats all Python." ;;
  test | "test "*) sync_venv && cd "$here" && "$venv/bin/python" -m pytest "${@:2}" ;;
  check) "$0" lint && "$0" test ;;
  "install "?*) install_in "$(realpath "$2")" ;;
  *) echo "Usage: $0 generate | pin | lint [--fix] | test [OPTION]... | check | install FOLDER" >&2 && exit 2 ;;
esac
