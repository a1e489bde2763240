# From the top of a clone:
#   docker build --file deploy/docker/Dockerfile --tag currimae .
#   docker build --file deploy/docker/Dockerfile --tag currimae:cuda --target cuda .

FROM golang:1-bookworm AS build
RUN apt-get update && apt-get install -y --no-install-recommends npm
WORKDIR /source
COPY . .
RUN make dist && mkdir /opt/currimae && tar -C /opt/currimae --strip-components=1 -xzf bin/currimae-*.tar.gz

FROM mambaorg/micromamba:2 AS micromamba

FROM build AS build-cuda
COPY --from=micromamba /bin/micromamba /usr/local/bin/
RUN make cuda

FROM debian:bookworm-slim AS base
RUN apt-get update && apt-get install -y --no-install-recommends ca-certificates && rm -rf /var/lib/apt/lists/*
RUN useradd --uid 65532 --user-group --create-home currimae && install -d -o currimae -m 700 /spool
COPY --from=build /opt/currimae /opt/currimae
ENV PATH=/opt/currimae/bin:$PATH
USER 65532:65532
WORKDIR /home/currimae
EXPOSE 8080 11112

FROM base AS cuda
COPY --from=build-cuda /source/bin/cuda /opt/currimae/bin/cuda
COPY --from=build-cuda /source/bin/currimae-cuda /opt/currimae/bin/
# NVIDIA's container toolkit adds the driver.
ENV NVIDIA_VISIBLE_DEVICES=all NVIDIA_DRIVER_CAPABILITIES=compute,utility
ENTRYPOINT ["currimae-cuda"]

FROM base AS cpu
ENTRYPOINT ["currimae"]
