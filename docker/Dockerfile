# From the root of the source tree: docker build -f docker/Dockerfile -t alignd .
ARG BASE=debian:bookworm-slim

FROM ${BASE} AS build
RUN apt-get update && apt-get install -y --no-install-recommends \
        gcc libc6-dev libcurl4-openssl-dev libhiredis-dev libjansson-dev libmicrohttpd-dev libsqlite3-dev make \
        nettle-dev ocl-icd-opencl-dev zlib1g-dev liblzma-dev libbz2-dev libzstd-dev \
    && rm -rf /var/lib/apt/lists/*
WORKDIR /source
COPY Makefile openapi.yaml ./
COPY api api
COPY kernels kernels
COPY server server
RUN make -j"$(nproc)" CFLAGS=-O2 LDFLAGS=-s

FROM ${BASE}
# POCL compiles the kernels on the machine that runs them, and calls the linker of binutils.
RUN apt-get update && apt-get install -y --no-install-recommends \
        binutils ca-certificates curl libcurl4 libhiredis0.14 libjansson4 libmicrohttpd12 libnettle8 libsqlite3-0 \
        ocl-icd-libopencl1 pocl-opencl-icd zlib1g liblzma5 libbz2-1.0 libzstd1 \
    && rm -rf /var/lib/apt/lists/* \
    && groupadd --gid 10001 alignd \
    && useradd --uid 10001 --gid alignd --home-dir /var/cache/alignd --shell /usr/sbin/nologin alignd \
    && install -d -o alignd -g alignd /var/lib/alignd /var/cache/alignd \
    && echo libnvidia-opencl.so.1 >/etc/OpenCL/vendors/nvidia.icd
COPY --from=build /source/build/alignd /source/build/alignctl /usr/local/bin/

# NVIDIA's container runtime mounts the library that nvidia.icd names; without it the loader passes over that file.
# Compilers write only under /var/cache/alignd, so the root can be read-only.
ENV ALIGND_LISTEN=0.0.0.0:8080 \
    ALIGND_DATA_DIR=/var/lib/alignd \
    XDG_CACHE_HOME=/var/cache/alignd \
    CUDA_CACHE_PATH=/var/cache/alignd/nvidia \
    TMPDIR=/var/cache/alignd \
    NVIDIA_DRIVER_CAPABILITIES=compute,utility
USER 10001:10001
VOLUME ["/var/lib/alignd", "/var/cache/alignd"]
EXPOSE 8080
HEALTHCHECK --interval=15s --timeout=5s --start-period=120s \
    CMD curl -fsSk --noproxy '*' -o /dev/null "http${ALIGND_TLS_CERT:+s}://127.0.0.1:${ALIGND_LISTEN##*:}/readyz"
ENTRYPOINT ["alignd"]
