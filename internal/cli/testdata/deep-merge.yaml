apiVersion: pgsteady.io/v1
kind: Postgres
metadata: {name: deep, namespace: data}
spec:
  version: 17
  storage: {size: 1Gi}
  resources: {limits: {memory: 8Gi}}
  sidecars:
    - name: agent
      image: agent:1
      securityContext: {capabilities: {add: [NET_BIND_SERVICE]}}
      ports: [{containerPort: 53}, {containerPort: 53, protocol: UDP}]
      lifecycle: {preStop: {httpGet: {path: /stop, port: 53}}}
    - {name: other, image: other:1}
  podTemplate:
    spec:
      initContainers: [{name: pgsteady, securityContext: {runAsUser: 7}}, {name: prepare, image: prepare:1}]
      containers:
        - {name: proxy, image: proxy:1, ports: [{containerPort: 6432}]}
        - name: agent
          ports: [{containerPort: 53, protocol: UDP, name: dns}]
          lifecycle: {preStop: {httpGet: {port: 54}}}
        - name: postgres
          resources: {limits: {memory: 1Gi}}
          livenessProbe: {tcpSocket: {port: 8009}}
