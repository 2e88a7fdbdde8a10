# shellcheck shell=bash
# Builds the parsers with Clang, libFuzzer and sanitizers, and fuzzes each. Sourced by ./run.

seconds=${QUERN_FUZZ_SECONDS:-300}
folder=$QUERN_CACHE/fuzz
mkdir -p "$folder"

cat >"$folder/clang" <<EOF
#!/bin/sh
exec "$CONDA_PREFIX/bin/clang-22" --target=x86_64-conda-linux-gnu --gcc-toolchain="$CONDA_PREFIX" \\
  --sysroot="$("$CC" -print-sysroot)" "\$@"
EOF
chmod +x "$folder/clang"

# In an output base of its own, since another compiler would undo the usual build.
announce "Building the fuzzer"
CC=$folder/clang command bazel --batch --output_base="$folder/build" build --config=fuzz \
  --disk_cache="$QUERN_CACHE/bazel" --symlink_prefix="$folder/bazel-" //tests/fuzz:fuzzer
fuzzer=$folder/bazel-bin/tests/fuzz/fuzzer

# The time limit is long because a short pattern can rightly stand for 2^26 cells.
fuzz_one() {
  local fuzzer=$1 folder=$2 seconds=$3 target=$4
  mkdir -p "$folder/corpus/$target"
  if "$fuzzer" --target="$target" --seed-into="$folder/corpus/$target" -max_total_time="$seconds" \
    -max_len=4096 -timeout=120 -artifact_prefix="$folder/$target-" "$folder/corpus/$target" \
    2>"$folder/$target.log"; then
    echo "$target: $(tail -n 1 "$folder/$target.log")"
  else
    echo "$target: FAILED; see $folder/$target.log" && return 1
  fi
}

export -f fuzz_one
if (($# > 0)); then printf '%s\n' "$@"; else "$fuzzer" --list; fi |
  xargs -P "$(nproc)" -n 1 bash -c 'fuzz_one "$@"' - "$fuzzer" "$folder" "$seconds"
