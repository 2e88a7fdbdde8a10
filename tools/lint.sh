#!/usr/bin/env bash
# Checks formatting and lints every file, which needs the generated headers of a finished build, or
# with --fix rewrites what the formatters can. Run through ./run lint.
set -euo pipefail

files() { git ls-files --cached --others --exclude-standard -z -- "$@"; }
sources() { files '*.cc' '*.h' '*.cl' '*.cu'; }
starlark() { files WORKSPACE BUILD '*/BUILD' '*.bzl'; }
step() { printf '==> %s\n' "$*" >&2; }

if [[ $* == --fix ]]; then
  sources | xargs -0 clang-format -i
  starlark | xargs -0 buildifier -lint=fix
  buf format proto --path proto/quern --write
  ruff check --fix-only --quiet
  ruff format --quiet
  exit
fi

step clang-format
sources | xargs -0 clang-format --dry-run -Werror
step buildifier
starlark | xargs -0 buildifier -mode=check -lint=warn
step buf
buf format proto --path proto/quern --diff --exit-code
buf lint proto
buf breaking proto --against proto/baseline.binpb
step shellcheck
files run .ci/run '*.sh' | xargs -0 shellcheck --external-sources
step ruff
ruff check --quiet
ruff format --check --quiet
step mypy
files '*.py' ':!tests' ':!clients' | xargs -0 --no-run-if-empty mypy --strict
step clang-tidy
python tools/tidy.py
