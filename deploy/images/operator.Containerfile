# The build context is the repository. `make images` compiles the binary first.
ARG BASE=debian:trixie-slim

FROM $BASE AS certificates
RUN test -s /etc/ssl/certs/ca-certificates.crt \
    || { apt-get update && apt-get install -y --no-install-recommends ca-certificates; }

FROM scratch
ARG TARGETARCH
COPY --from=certificates /etc/ssl/certs/ca-certificates.crt /etc/ssl/certs/ca-certificates.crt
COPY bin/linux-$TARGETARCH/pgsteady /pgsteady
USER 65532:65532
ENTRYPOINT ["/pgsteady"]
