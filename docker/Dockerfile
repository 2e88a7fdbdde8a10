# From the root of the checkout:
#   docker build -f docker/Dockerfile -t quern .
# After ./run dist, add --build-context archive=dist/quern to use that instead of compiling again.

# Any Debian or Ubuntu with glibc 2.28 or later.
ARG BASE_IMAGE=debian:12-slim

FROM ${BASE_IMAGE} AS build
RUN apt-get update && apt-get install --yes --no-install-recommends ca-certificates curl
WORKDIR /src
COPY . .
# The cache keeps the compiler, the libraries and what Bazel has built for the next build.
RUN --mount=type=cache,target=/root/.cache,sharing=locked ./run dist && ./run bazel shutdown

FROM scratch AS archive
COPY --from=build /src/dist/quern /

FROM ${BASE_IMAGE}
LABEL org.opencontainers.image.title="Quern" \
      org.opencontainers.image.description="Likelihoods, Life, Collatz, formulas and arrays over gRPC"

# NVIDIA's container toolkit brings its OpenCL driver, but not the file that names it.
RUN apt-get update && apt-get install --yes --no-install-recommends curl tini \
    && rm -rf /var/lib/apt/lists/* \
    && mkdir -p /etc/OpenCL/vendors \
    && echo libnvidia-opencl.so.1 >/etc/OpenCL/vendors/nvidia.icd \
    && groupadd --gid 10001 quern \
    && useradd --uid 10001 --gid quern --home-dir /var/lib/quern --shell /usr/sbin/nologin \
        --no-log-init quern \
    && install --directory --mode 700 --owner quern --group quern /var/lib/quern
COPY --from=archive / /opt/quern
COPY docker/healthcheck.sh /usr/local/bin/quern-healthcheck

# Some clusters mount the driver in /usr/local/nvidia instead of using the toolkit.
ENV PATH=/opt/quern/bin:/usr/local/bin:/usr/bin:/bin \
    LD_LIBRARY_PATH=/usr/local/nvidia/lib64 \
    NVIDIA_DRIVER_CAPABILITIES=compute,utility \
    QUERND_LISTEN=0.0.0.0:7440 \
    QUERND_METRICS_LISTEN=0.0.0.0:7441 \
    QUERND_STATE_DIR=/var/lib/quern

# A number, so that Kubernetes can tell that it is not root.
USER 10001:10001
VOLUME /var/lib/quern
EXPOSE 7440 7441
HEALTHCHECK --interval=15s --timeout=10s --start-period=5m CMD ["quern-healthcheck"]
# Process 1 is immune to the SIGALRM with which the daemon ends a shutdown that hangs.
ENTRYPOINT ["tini", "--", "quernd"]
