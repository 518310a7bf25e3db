#!/bin/sh
# Runs a node's kubelet, inside that node's namespaces.
exec </dev/null >>{{quote .Node.Dir}}.log 2>&1
cd {{quote .Node.Dir}} || exit
until ctr version >/dev/null 2>&1; do sleep 0.1; done
exec {{quote .Programs.kubelet}} --config=kubelet.yaml --kubeconfig={{quote .Kubeconfig}} \
  --node-ip={{.Node.IP}} --node-labels=topology.kubernetes.io/zone={{.Node.Zone}}
