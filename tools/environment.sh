# shellcheck shell=bash
# Creates and activates the environment of environment.yml. Sourced by ./run from the root of the
# checkout.

readonly MICROMAMBA_RELEASES=https://github.com/mamba-org/micromamba-releases/releases/download
readonly MICROMAMBA_VERSION=2.9.0-0
readonly MICROMAMBA_SHA256=366cd9cd8be14df1ab8ed50352a82111082a36686b2d389fdb79a92c3fafb3e3
readonly QUERN_CACHE=${XDG_CACHE_HOME:-$HOME/.cache}/quern

announce() { printf '==> %s\n' "$*" >&2; }

fail() {
  printf 'error: %s\n' "$*" >&2
  exit 1
}

download() {
  if command -v curl >/dev/null; then
    curl --fail --location --progress-bar --output "$2" "$1"
  else
    wget --output-document "$2" "$1"
  fi
}

fetch_micromamba() {
  local target=$1 url=$MICROMAMBA_RELEASES/$MICROMAMBA_VERSION/micromamba-linux-64
  local advice="Put micromamba, mamba or conda on PATH and run this again."
  announce "No micromamba, mamba or conda on PATH: fetching micromamba $MICROMAMBA_VERSION"
  download "$url" "$target.part" || fail "could not download $url with curl or wget. $advice"
  if [[ $(sha256sum <"$target.part") != "$MICROMAMBA_SHA256  -" ]]; then
    rm -f "$target.part"
    fail "$url does not have the SHA-256 checksum $MICROMAMBA_SHA256, so it was discarded. $advice"
  fi
  chmod +x "$target.part"
  mv "$target.part" "$target"
}

find_package_manager() {
  local name fetched=$QUERN_CACHE/micromamba-$MICROMAMBA_VERSION
  for name in micromamba mamba conda; do
    command -v "$name" && return
  done
  [[ -x $fetched ]] || fetch_micromamba "$fetched"
  echo "$fetched"
}

create_environment() {
  local file=$1 prefix=$2 contents=$3 manager
  manager=$(find_package_manager) || exit
  announce "Installing $contents into $prefix"
  rm -rf "$prefix"
  MAMBA_ROOT_PREFIX=${MAMBA_ROOT_PREFIX:-$QUERN_CACHE/mamba} MAMBA_ALWAYS_YES=true \
    CONDA_ALWAYS_YES=true "$manager" env create --prefix "$prefix" --file "$file" >&2 ||
    fail "$manager could not install $file; its message is above."
  touch "$prefix/.complete"
}

# Prints the folder of a file's environment, which is installed first if need be.
environment_of() {
  local file=$1 contents=$2 prefix
  prefix=$QUERN_CACHE/env-$(sha256sum "$file" | cut -c1-12)
  mkdir -p "$QUERN_CACHE"
  if [[ ! -e $prefix/.complete ]]; then
    (
      flock 9
      [[ -e $prefix/.complete ]] || create_environment "$file" "$prefix" "$contents"
    ) 9>"$prefix.lock" || exit
  fi
  echo "$prefix"
}

# Sets the variables itself, because each package manager activates environments differently.
activate_environment() {
  [[ $(uname -sm) == "Linux x86_64" ]] || fail "Quern builds on x86-64 Linux, not $(uname -sm)."
  local prefix
  prefix=$(environment_of environment.yml "the compiler and libraries (once, about 4 GB)") || exit

  export CONDA_PREFIX=$prefix
  export PATH=$prefix/bin:$PATH
  export JAVA_HOME=$prefix/lib/jvm
  export CC=$prefix/bin/x86_64-conda-linux-gnu-gcc
  export AR=$prefix/bin/x86_64-conda-linux-gnu-ar
  export PKG_CONFIG_PATH=$prefix/lib/pkgconfig
  local includes=$prefix/include:$prefix/include/eigen3:$prefix/targets/x86_64-linux/include
  export BAZEL_CXXOPTS=-std=c++20:-isystem${includes//:/:-isystem}
  export BAZEL_CONLYOPTS=-isystem$prefix/include
  export BAZEL_LINKOPTS=-L$prefix/lib:-Wl,-rpath,$prefix/lib:-Wl,--as-needed:-pthread
}

# Its programs come after those of the main environment. Both have a Java: Bazel's is the one on
# PATH, and the Java client's is in $QUERN_TOOLS/lib/jvm.
activate_tools() {
  QUERN_TOOLS=$(environment_of tools/environment.yml "the clients' tools (once, about 1 GB)") || exit
  export QUERN_TOOLS
  export PATH=${PATH/"$CONDA_PREFIX/bin:"/$CONDA_PREFIX/bin:$QUERN_TOOLS/bin:}
  export GOROOT=$QUERN_TOOLS/go GOTOOLCHAIN=local CGO_ENABLED=0
}

bazel() {
  local command=$1 cache=()
  shift
  [[ $command =~ ^(build|test|run)$ ]] && cache=("--disk_cache=$QUERN_CACHE/bazel")
  command bazel "$command" "${cache[@]}" "$@"
}
