#!/usr/bin/env bash
# Generates, lints, tests and installs the TypeScript client. Run through ./run tools.
set -euo pipefail

here=$(dirname "$(realpath "${BASH_SOURCE[0]}")")

enter_package() {
  cd "$here"
  [[ node_modules/.package-lock.json -nt package-lock.json ]] || npm ci
  PATH=$here/node_modules/.bin:$PATH
}

run_tests() {
  rm -rf build
  tsc --sourceMap
  node --enable-source-maps --expose-gc --test --test-timeout=300000 --test-reporter=spec \
    "build/test/*.test.js"
}

install_in() {
  local folder=$1 tarball program
  tarball=$(npm pack --silent --pack-destination "$folder")
  # With the client's lock file, the project gets the versions that the client is tested with.
  cp scenario/* package-lock.json .npmrc "$folder"
  cd "$folder"
  cp example.txt example.ts
  npm install --prefer-offline "./$tarball"
  npx tsc
  for program in example scenario; do
    printf '#!/usr/bin/env bash\nexec %q %q\n' "$(command -v node)" "$folder/$program.js" >"$program"
    chmod +x "$program"
  done
}

case "$*" in
  generate)
    enter_package
    buf generate
    python ../../tools/work_methods.py typescript
    ;;
  lint)
    enter_package
    biome ci --error-on-warnings
    tsc --noEmit
    ;;
  "lint --fix")
    enter_package
    biome check --write --error-on-warnings
    tsc --noEmit
    ;;
  test)
    enter_package
    run_tests
    ;;
  check)
    enter_package
    biome ci --error-on-warnings
    run_tests # Compiling them checks the types.
    ;;
  "install "?*)
    folder=$(realpath "$2")
    enter_package
    install_in "$folder"
    ;;
  *) echo "Usage: $0 generate | lint [--fix] | test | check | install FOLDER" >&2 && exit 2 ;;
esac
