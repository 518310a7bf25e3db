#!/bin/sh
# Patroni calls this in place of pg_rewind, and with --help to see whether there is one.
[ "$1" = --help ] || /pgsteady/bin/pgsteady member save-wal -- "$@" || exit
exec pg_rewind "$@"
