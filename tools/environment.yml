# What the clients in other languages and the deployment files need, beside ../environment.yml.
# It is apart so that building the daemon does not wait for it. ./run installs it on first use.
name: quern-tools
channels:
  - conda-forge
  - nodefaults
dependencies:
  - go-nocgo=1.26.3
  - maven=3.9.16
  - openjdk=17.0.18
  - nodejs=22.22.3
  - uv=0.12.21
  - kustomize=5.8.1
  - docker-compose=5.5.1
