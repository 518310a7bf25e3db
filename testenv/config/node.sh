#!/bin/bash
# The first process of a node. It starts in namespaces of its own, so its mounts
# are private, and everything on the node ends when it does.
set -eu
[[ $$ == 1 ]] || { echo "this script must not run in the machine's own namespaces" >&2; exit 1; }
cd {{quote .Node.Dir}}

mount -t proc proc /proc
mount -t tmpfs tmpfs /run
echo {{.Node.Name}} >/proc/sys/kernel/hostname
echo 1 >/proc/sys/net/ipv4/ip_forward

for cgroup in $(findmnt --raw --noheadings --types cgroup,cgroup2 --output TARGET); do
  mount -o remount,bind,ro "$cgroup"
done

# The kubelet would change these for the whole machine, unless it finds them as it wants them.
pretend() {
  echo "$2" >"/run/${1##*/}"
  mount --bind "/run/${1##*/}" "/proc/sys/$1"
}
pretend kernel/keys/root_maxbytes 25000000
pretend kernel/keys/root_maxkeys 1000000
pretend kernel/panic 10
pretend kernel/panic_on_oops 1
pretend vm/overcommit_memory 1
pretend vm/panic_on_oom 0

mkdir -p lib log
mount --bind lib /var/lib
mount --bind log /var/log
mount --make-rshared /
./disks.sh

containerd --config containerd.toml &
../proxy.sh {{.Node.Name}} &
./kubelet.sh &
wait
