#!/bin/sh
# Mounts those of a node's disks that are not mounted, inside that node's namespaces.
exec 9>/run/disks.lock
flock 9
for image in {{quote .Node.Dir}}/volumes/*.ext4 {{quote .Node.Dir}}/volumes/*.xfs; do
  case $image in *.ext4) options=loop,nobarrier,noinit_itable ;; *) options=loop,nouuid ;; esac
  # Its disk may be removed meanwhile.
  [ ! -e "$image" ] || mountpoint --quiet "${image%.*}" || mount -o "$options" "$image" "${image%.*}" || [ ! -e "$image" ] || exit
done
