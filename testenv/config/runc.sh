#!/bin/sh
# In rootless mode runc tolerates the node's read-only cgroups.
exec runc --rootless=true "$@"
