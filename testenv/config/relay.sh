#!/bin/sh
# Carries one connection, on standard input and output, to the API server.
exec nsenter --net={{quote .Network}} socat STDIO TCP4:{{.HostIP}}:6443,nodelay
