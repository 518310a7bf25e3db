#!/bin/sh
# Runs kube-proxy for the host named $1, leaving the machine-wide conntrack settings alone.
exec {{quote (index .Programs "kube-proxy")}} --hostname-override="$1" --kubeconfig={{quote .Kubeconfig}} \
  --cluster-cidr=10.244.0.0/16 --iptables-min-sync-period=0 --iptables-localhost-nodeports=false --oom-score-adj=0 \
  --conntrack-max-per-core=0 --conntrack-tcp-timeout-established=0 --conntrack-tcp-timeout-close-wait=0
