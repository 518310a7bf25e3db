FROM scratch
COPY --chmod=755 busybox /busybox
USER 65535
ENTRYPOINT ["/busybox", "sleep", "2147483647"]
