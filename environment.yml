# Everything that builds, tests and lints Quern. ./run installs it.
name: quern
channels:
  - conda-forge
  - nodefaults
dependencies:
  # Toolchain
  - bazel=7.7.1
  - gxx_linux-64=14.4.0
  - sysroot_linux-64=2.28
  - pkg-config=0.29.2
  - patchelf=0.19.2
  # Service
  - libgrpc=1.78.1
  - libprotobuf=6.33.5
  - libabseil=20260107.1
  - prometheus-cpp=1.3.0
  - openssl=3.6.5
  - libsqlite=3.54.1
  - cli11=2.7.2
  - indicators=2.3
  # Devices
  - cuda-version=13.0
  - cuda-nvrtc-dev=13.0.88
  - cuda-cudart-dev=13.0.96
  - cuda-nvcc-impl=13.0.88
  - ocl-icd=2.3.4
  - opencl-headers=2025.06.13
  - clhpp=2.0.16
  - libhwy=1.4.0
  # Workloads
  - eigen=5.0.1
  - libboost-headers=1.91.0
  - gmp=6.3.0
  - icu=78.3
  - zlib=1.3.2
  - libpng=1.6.59
  - giflib=6.1.3
  - libzip=1.12.1
  - expat=2.8.5
  # Tests and benchmarks
  - gtest=1.17.0
  - rapidcheck=2023.4.13
  - benchmark=1.9.5
  - pocl-cpu=7.1
  - grpcurl=1.9.3
  - python=3.12.15
  - pytest=9.1.1
  - numpy=2.5.4
  - pillow=12.3.0
  # Linters
  - clang-tools=22.1.0
  - clang-22=22.1.0  # For the compiler's own headers, which clang-tidy needs.
  - buildifier=8.5.1
  - buf=1.66.0
  - shellcheck=0.11.0
  - ruff=0.16.9
  - mypy=1.20.0
