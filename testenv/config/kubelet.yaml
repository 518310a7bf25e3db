apiVersion: kubelet.config.k8s.io/v1beta1
kind: KubeletConfiguration
containerRuntimeEndpoint: unix:///run/containerd/containerd.sock
volumePluginDir: "{{.Node.Dir}}/plugins"
clusterDomain: cluster.local
clusterDNS: ["{{.HostIP}}"]
resolvConf: ""
syncFrequency: 10s

# A container that faults end again and again would otherwise wait for up to five minutes.
crashLoopBackOff: {maxContainerRestartPeriod: 5s}

# The lease is renewed four times in this period, which suits the controllers' grace period.
nodeLeaseDurationSeconds: 20

# Only the cluster's own network reaches the kubelet.
authentication:
  anonymous: {enabled: true}
  webhook: {enabled: false}
authorization: {mode: AlwaysAllow}

# The machine's cgroups, swap and disk are not the kubelet's to manage.
featureGates: {KubeletInUserNamespace: true, KubeletCrashLoopBackOffMax: true}
cgroupsPerQOS: false
enforceNodeAllocatable: []
failSwapOn: false
oomScoreAdj: 0
localStorageCapacityIsolation: false
evictionHard: {memory.available: 50Mi}

# A collected image could not be pulled again.
imageGCHighThresholdPercent: 100
