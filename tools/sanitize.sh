# shellcheck shell=bash
# Builds the daemon with each sanitizer, and runs the tests that race, cancel, starve and restart it.
# Any report fails. Sourced by ./run after a plain build, whose clients it uses.

scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cp bazel-bin/tests/races/cancellation_test "$scratch"

export TSAN_OPTIONS="log_path=$scratch/report ignore_noninstrumented_modules=1"
export ASAN_OPTIONS="log_path=$scratch/report"

(($# > 0)) || set -- tsan asan
for sanitizer; do
  build "--config=$sanitizer" //service:quernd
  install -D bazel-bin/service/quernd "$scratch/bin/quernd"
  is_clean=true
  QUERN_TEST_DAEMON=$scratch/bin/quernd TEST_TMPDIR=$scratch/ "$scratch/cancellation_test" ||
    is_clean=false
  PATH=$scratch/bin:$PATH pytest -m sanitize || is_clean=false
  find "$scratch" -name "report.*" -exec cat {} + | grep . && is_clean=false
  $is_clean || fail "the $sanitizer build has the problems above"
done
