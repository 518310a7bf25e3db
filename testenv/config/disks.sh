#!/bin/sh
# Mounts those of a node's disks that are not mounted, inside that node's namespaces.
for image in {{quote .Node.Dir}}/volumes/*.ext4; do
  [ ! -e "$image" ] || mountpoint --quiet "${image%.ext4}" || mount -o loop,nobarrier,noinit_itable "$image" "${image%.ext4}" || exit
done
