# From the top of the source:
#   docker build -f runner/package/Dockerfile --build-arg BASE=node:22 -t miscue .    adds miscue to an image
#   docker build -f runner/package/Dockerfile --target packages --output packages .   only makes the packages
ARG BASE=debian:12-slim

# Debian 13 cannot link the program statically.
FROM debian:12 AS build
WORKDIR /source
COPY .ci/install .ci/install
RUN .ci/install package
COPY . .
RUN cmake --preset default -DMISCUE_TESTS=OFF && cmake --build build --target packages
RUN cmake --install build --strip --prefix /installed && ! ldd /installed/bin/miscue

FROM scratch AS packages
COPY --from=build /source/build/packages /

FROM ${BASE}
COPY --from=build /installed /usr/local
