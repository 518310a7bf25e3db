# The build context is the repository. `make images` compiles the binaries first.
ARG BASE=debian:trixie-slim

FROM $BASE AS certificates
RUN test -s /etc/ssl/certs/ca-certificates.crt \
    || { apt-get update && apt-get install -y --no-install-recommends ca-certificates; }

FROM scratch
ARG TARGETARCH
COPY --from=certificates /etc/ssl/certs/ca-certificates.crt /etc/ssl/certs/ca-certificates.crt
COPY bin/linux-$TARGETARCH/pgsteady bin/linux-$TARGETARCH/pgsteady-agent /
USER 65532:65532
ENTRYPOINT ["/pgsteady"]
