#!/usr/bin/env bash
# Generates, lints, tests and installs the Go client. Run through ./run tools.
set -euo pipefail

here=$(dirname "$(realpath "${BASH_SOURCE[0]}")")
export GOWORK=off

generate() {
  rm -f quernpb/*.pb.go
  buf generate
  python ../../tools/work_methods.py go
}

lint() {
  local staticcheck module
  gofmt -s -d .
  staticcheck=$(go -C tools tool -n staticcheck)
  for module in . tools; do
    go -C "$module" mod tidy -diff
    go -C "$module" vet ./...
    (cd "$module" && "$staticcheck" ./...)
  done
}

fix() {
  gofmt -s -w .
  go mod tidy
  go -C tools mod tidy
}

# The project in the folder takes the client from a module proxy, as it would a released version.
install_in() {
  local folder=$1 client
  client=$(go -C "$here/tools" run ./publish "$here" "$folder/proxy")
  cd "$folder"
  install -D -m 644 example.txt cmd/example/main.go
  cp -R "$here/internal/scenario" cmd
  cp "$here/go.sum" .
  go mod init consumer
  go mod edit -require "$client"
  GOPROXY=file://$folder/proxy,$(go env GOPROXY) GONOSUMDB=${client%@*} \
    go build -mod=mod -o . ./cmd/...
}

case "$*" in
  generate) cd "$here" && generate ;;
  lint) cd "$here" && lint ;;
  "lint --fix") cd "$here" && fix ;;
  test) go -C "$here" test -count=1 ./... ;;
  check) "$0" lint && "$0" test ;;
  "install "?*) install_in "$(realpath "$2")" ;;
  *) echo "Usage: $0 generate | lint [--fix] | test | check | install FOLDER" >&2 && exit 2 ;;
esac
