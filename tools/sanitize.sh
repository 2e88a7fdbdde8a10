# shellcheck shell=bash
# Builds the daemon with each sanitizer, and runs the tests that race, cancel, starve and restart it.
# Any report fails. Sourced by ./run after a plain build, whose clients it uses.

scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cp bazel-bin/tests/races/cancellation_test "$scratch"

test_daemon_in() {
  local folder=$1 is_clean=true
  export TSAN_OPTIONS="log_path=$folder/report ignore_noninstrumented_modules=1"
  export ASAN_OPTIONS="log_path=$folder/report"
  QUERN_TEST_DAEMON=$folder/bin/quernd TEST_TMPDIR=$folder/ "$scratch/cancellation_test" ||
    is_clean=false
  PATH=$folder/bin:$PATH pytest -m sanitize || is_clean=false
  find "$folder" -name "report.*" -exec cat {} + | grep . && is_clean=false
  $is_clean
}

(($# > 0)) || set -- tsan asan
for sanitizer; do
  build "--config=$sanitizer" //service:quernd
  install -D bazel-bin/service/quernd "$scratch/$sanitizer/bin/quernd"
done

# Side by side, since these tests spend much of their time waiting.
announce "Testing with $*"
export -f test_daemon_in
export scratch
# shellcheck disable=SC2016  # The inner shell expands them.
printf '%s\n' "$@" | xargs -P 0 -n 1 bash -o pipefail -c \
  'test_daemon_in "$scratch/$1" >"$scratch/$1.log" 2>&1 && touch "$scratch/$1.passed"' - || true

for sanitizer; do cat "$scratch/$sanitizer.log"; done
for sanitizer; do
  [[ -e $scratch/$sanitizer.passed ]] || fail "the $sanitizer build has the problems above"
done
