apiVersion: kubelet.config.k8s.io/v1beta1
kind: KubeletConfiguration
containerRuntimeEndpoint: unix:///run/containerd/containerd.sock
volumePluginDir: "{{.Node.Dir}}/plugins"
clusterDomain: cluster.local
clusterDNS: ["{{.HostIP}}"]
resolvConf: ""
syncFrequency: 10s

# Only the cluster's own network reaches the kubelet.
authentication:
  anonymous: {enabled: true}
  webhook: {enabled: false}
authorization: {mode: AlwaysAllow}

# The machine's cgroups, swap and disk are not the kubelet's to manage.
featureGates: {KubeletInUserNamespace: true}
cgroupsPerQOS: false
enforceNodeAllocatable: []
failSwapOn: false
oomScoreAdj: 0
localStorageCapacityIsolation: false
evictionHard: {memory.available: 50Mi}

# A collected image could not be pulled again.
imageGCHighThresholdPercent: 100
