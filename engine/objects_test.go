package engine_test

import (
	"encoding/base64"
	"fmt"
	"strings"
)

const service = `{apiVersion: v1, kind: Service, metadata: {name: web}, spec: {selector: {app: web}, ports: [{name: http, port: 80}]}}`

// statefulSet leaves out what the server defaults, and spells a quantity as the server does not.
const statefulSet = `
apiVersion: apps/v1
kind: StatefulSet
metadata: {name: web}
spec:
  replicas: 0
  selector: {matchLabels: {app: web}}
  volumeClaimTemplates:
    - {metadata: {name: data}, spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1024Mi}}}}
  template:
    metadata: {labels: {app: web}}
    spec:
      containers:
        - name: main
          image: registry.example/web:1
          ports: [{name: http, containerPort: 80}]
          resources: {requests: {cpu: 1000m}}
          env:
            - {name: A, value: a}
            - {name: B, valueFrom: {fieldRef: {fieldPath: metadata.name}}}
`

func configMap(name, value string) string {
	return fmt.Sprintf("{apiVersion: v1, kind: ConfigMap, metadata: {name: %s}, data: {value: %q}}", name, value)
}

func secret(name, password string) string {
	return fmt.Sprintf(`{apiVersion: v1, kind: Secret, metadata: {name: %s}, data: {password: %q, empty: ""}}`,
		name, base64.StdEncoding.EncodeToString([]byte(password)))
}

// part is of a kind that the engine is not told about beforehand.
func part(name string) string {
	return "{apiVersion: example.com/v1, kind: Part, metadata: {name: " + name + "}, spec: {size: 1}}"
}

func data(manifest string) string {
	return strings.Replace(manifest, "metadata: {", `metadata: {labels: {pgsteady.io/data: "true"}, `, 1)
}
