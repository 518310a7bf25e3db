package main

import (
	"context"
	"fmt"
	"strings"

	"github.com/pgsteady/pgsteady/testenv"
)

const application = "deploy/examples/application.yaml"

const demoNamespaces = `
apiVersion: v1
kind: Namespace
metadata: {name: billing, labels: {team: shop}}
---
apiVersion: v1
kind: Namespace
metadata: {name: stranger}
`

const applicationPod = `
apiVersion: v1
kind: Pod
metadata: {name: app, namespace: billing}
spec:
  terminationGracePeriodSeconds: 0
  containers:
    - name: app
      image: %s
      command: [sleep, infinity]
      env: [{name: URI, valueFrom: {secretKeyRef: {name: billing-app, key: uri}}}]
`

const (
	readyReason = `jsonpath={.status.conditions[?(@.type=="Ready")].reason}`
	writeARow   = `psql "$URI" -qAt -v ON_ERROR_STOP=1 -c "CREATE TABLE IF NOT EXISTS invoices.sent (author text)" ` +
		`-c "INSERT INTO invoices.sent VALUES (session_user) RETURNING author"`
)

// showTenants applies one manifest in a namespace that the cluster admits, and in one that it does not.
func showTenants(ctx context.Context, cluster *testenv.Cluster) (err error) {
	// After a failure, the later commands do nothing.
	kubectl := func(stdin string, args ...string) (output string) {
		if err == nil {
			output, err = cluster.Kubectl(ctx, stdin, args...)
		}
		return strings.TrimSpace(output)
	}
	fmt.Println("==> Applying", application, "in the namespaces billing and stranger")
	kubectl(demoNamespaces, "apply", "--server-side", "--filename=-")
	for _, namespace := range []string{"billing", "stranger"} {
		kubectl("", "apply", "--server-side", "--force-conflicts", "--namespace", namespace, "--filename", application)
	}
	kubectl("", "wait", "--namespace=billing", "--for=condition=Ready", "--timeout=3m", "--filename", application)
	kubectl(fmt.Sprintf(applicationPod, testenv.PostgresImage(18)), "apply", "--server-side", "--filename=-")
	kubectl("", "wait", "--namespace=billing", "--for=condition=Ready", "--timeout=3m", "pod/app")
	author := kubectl("", "exec", "--namespace=billing", "app", "--", "sh", "-c", writeARow)
	kubectl("", "wait", "--namespace=stranger", "--for="+readyReason+"=NotATenant", "--timeout=1m", "--filename", application)
	if secrets := kubectl("", "get", "secrets", "--namespace=stranger", "--output=name"); secrets != "" {
		return fmt.Errorf("the namespace stranger is no tenant, but got %s", secrets)
	}
	if err == nil {
		fmt.Printf("==> A pod in billing logged in with its own Secret, and wrote as %s\n", author)
		fmt.Println("==> stranger is no tenant, and got nothing")
	}
	return err
}
