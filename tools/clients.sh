#!/usr/bin/env bash
# Generates code from proto/, or lints and tests clients. Run through ./run.
set -euo pipefail

readonly GENERATED=(
  docs/api.md
  clients/go/{quernpb,work.gen.go}
  clients/java/src/generated
  clients/python/src/quern/{v1,_grpc_experiments.py}
  clients/typescript/src/gen
)

task=$1
shift
languages=("$@")
(($# > 0)) || languages=(cpp go java python typescript)

for_each() {
  local language
  for language in "${languages[@]}"; do
    printf '==> %s: %s\n' "$language" "$*" >&2
    "clients/$language/tasks.sh" "$@"
  done
}

generate() {
  for_each generate
  buf build proto --path proto/quern --exclude-imports --output -#format=json |
    python tools/api_reference.py >docs/api.md
}

fingerprint() { find "${GENERATED[@]}" -type f -not -name '*.pyc' | sort | xargs sha256sum; }

check_generated() {
  local before
  before=$(fingerprint)
  generate
  diff <(echo "$before") <(fingerprint) && return
  echo "error: those files were stale; commit what ./run generate has made" >&2
  exit 1
}

case $task in
  generate) generate ;;
  test)
    check_generated
    for_each check # Lint and test in one, since both need the same build.
    selection=${languages[*]}
    pytest tests/clients -k "${selection// / or }"
    ;;
esac
