#!/usr/bin/env bash
# Generates, lints, tests and installs the Java client. Run through ./run tools.
set -euo pipefail

here=$(dirname "$(realpath "${BASH_SOURCE[0]}")")
export JAVA_HOME=${QUERN_TOOLS:?run this through ./run tools}/lib/jvm

# These builds are over before the optimising compiler would pay.
export MAVEN_OPTS="-XX:TieredStopAtLevel=1 -XX:+UseSerialGC ${MAVEN_OPTS:-}"

# Unlike the other tools, Java ignores SSL_CERT_FILE, and the pinned JDK has its own authorities.
trust=()
if [[ -n ${SSL_CERT_FILE:-} ]]; then
  authorities=$(mktemp)
  trap 'rm "$authorities"' EXIT
  openssl pkcs12 -export -nokeys -nomac -certpbe NONE -passout pass: \
    -jdktrust anyExtendedKeyUsage -in "$SSL_CERT_FILE" -out "$authorities"
  trust=("-Djavax.net.ssl.trustStore=$authorities")
fi

maven() {
  local project=$1
  shift
  mvn --batch-mode --no-transfer-progress --file "$project" "${trust[@]}" "$@"
}

write_launcher() {
  local file=$1 class=$2 target
  target=$(dirname "$file")/target
  printf '#!/usr/bin/env bash\nexec %q -cp %q %q\n' \
    "$JAVA_HOME/bin/java" "$target/classes:$target/dependency/*" "$class" >"$file"
  chmod +x "$file"
}

# The client goes into Maven's local repository, from which a project in the folder takes it.
install_in() {
  local folder
  folder=$(realpath "$1")
  maven "$here" --quiet -Dmaven.test.skip install
  cp -R "$here"/scenario/{pom.xml,src} "$folder"
  cp "$folder/example.txt" "$folder/src/main/java/Example.java"
  maven "$folder" --quiet compile dependency:copy-dependencies
  write_launcher "$folder/example" Example
  write_launcher "$folder/scenario" Scenario
}

case "$*" in
  # Every Maven build makes the messages and the stubs from proto/.
  generate) cd "$here" && python ../../tools/work_methods.py java ;;
  lint) maven "$here" --quiet spotless:check test-compile ;;
  "lint --fix") maven "$here" --quiet spotless:apply ;;
  test) maven "$here" --quiet test ;;
  check) maven "$here" --quiet spotless:check test ;;
  "install "?*) install_in "$2" ;;
  "maven "?*) maven "$here" "${@:2}" ;;
  *) echo "Usage: $0 generate | lint [--fix] | test | check | install FOLDER | maven GOAL..." >&2 && exit 2 ;;
esac
