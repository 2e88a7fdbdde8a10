#!/usr/bin/env bash
# Usage: embed.sh NAMESPACE::NAME FILE...
# Prints a C++ header that holds the files as one string. Line directives keep the run-time
# compilers' messages pointing at the real files.
set -euo pipefail

symbol=$1
shift
printf '#pragma once\n#include <string_view>\nnamespace %s {\n' "${symbol%::*}"
printf 'inline constexpr std::string_view %s = R"embedded(\n' "${symbol##*::}"
for file in "$@"; do
  printf '#line 1 "%s"\n' "$file"
  sed 's/^#pragma once$//' "$file"
done
printf ')embedded";\n}\n'
