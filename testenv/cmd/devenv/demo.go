package main

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/util/wait"

	"github.com/pgsteady/pgsteady/testenv"
)

const (
	demoName = "demo"
	demoDir  = ".demo"
	example  = "deploy/examples/cluster.yaml"
)

const nextSteps = `
The demo is running. Its kubectl is %[1]s/kubectl. Things to try:

  export KUBECONFIG=%[1]s/kubeconfig PATH=%[1]s:$PATH

  kubectl get pgs,pods -L pgsteady.io/role
  kubectl exec -it %[2]s -c postgres -- psql
  kubectl delete pod %[2]s                # a replica takes over
  kubectl get secret shop-superuser -o jsonpath='{.data.uri}' | base64 -d
  kubectl get pgdb,pgrole --all-namespaces -o wide
  kubectl get pgs shop -o jsonpath='{.status.backup}'
  kubectl explain postgres.spec

Prometheus is at %[3]s. Give that to Grafana, with deploy/monitoring/dashboard.json, or ask it:

  curl %[3]s/api/v1/query -d query=patroni_primary
  curl %[3]s/api/v1/alerts

To remove it all: make demo-down
`

func demo(ctx context.Context) error {
	cluster, err := testenv.StartInstalled(ctx, ".", testenv.ClusterOptions{Name: demoName, PostgresTags: []string{"18"}})
	if err != nil {
		return err
	}
	// Shared first, so that a person can look around if a later step fails.
	dir, err := shareAccess(cluster)
	if err != nil {
		return fmt.Errorf("writing %s: %w", demoDir, err)
	}
	if err := createExample(ctx, cluster); err != nil {
		return err
	}
	primary, err := showReplication(ctx, cluster)
	if err != nil {
		return err
	}
	if err := showTenants(ctx, cluster); err != nil {
		return err
	}
	if err := showBackup(ctx, cluster); err != nil {
		return err
	}
	prometheus, err := showMonitoring(ctx, cluster)
	if err != nil {
		return err
	}
	fmt.Printf(nextSteps, dir, primary, prometheus)
	return nil
}

func demoDown(ctx context.Context) error {
	if err := testenv.DestroyCluster(ctx, testenv.ClusterOptions{Name: demoName}); err != nil {
		return err
	}
	return os.RemoveAll(demoDir)
}

// shareAccess copies kubectl and its configuration out of root's directories.
// Under sudo, the copies belong to the user who called it.
func shareAccess(cluster *testenv.Cluster) (string, error) {
	dir, err := filepath.Abs(demoDir)
	if err != nil {
		return "", err
	}
	if err := os.RemoveAll(dir); err != nil {
		return "", err
	}
	if err := os.Mkdir(dir, 0o700); err != nil {
		return "", err
	}
	return dir, errors.Join(
		copyForCaller(cluster.Kubeconfig, filepath.Join(dir, "kubeconfig"), 0o600),
		copyForCaller(cluster.KubectlPath, filepath.Join(dir, "kubectl"), 0o700),
		giveToCaller(dir))
}

func copyForCaller(from, to string, mode os.FileMode) error {
	content, err := os.ReadFile(from)
	if err != nil {
		return err
	}
	if err := os.WriteFile(to, content, mode); err != nil {
		return err
	}
	return giveToCaller(to)
}

func giveToCaller(path string) error {
	caller := os.Getenv("SUDO_UID")
	if caller == "" {
		return nil
	}
	uid, err := strconv.Atoi(caller)
	if err != nil {
		return fmt.Errorf("reading SUDO_UID: %w", err)
	}
	return os.Lchown(path, uid, -1)
}

func createExample(ctx context.Context, cluster *testenv.Cluster) error {
	fmt.Println("==> Applying", example)
	if _, err := cluster.Kubectl(ctx, "", "apply", "--server-side", "--force-conflicts", "--filename", example); err != nil {
		return err
	}
	for _, condition := range []string{"Ready", "Durable"} {
		fmt.Println("==> Waiting for it to be", condition)
		if _, err := cluster.Kubectl(ctx, "", "wait", "--for=condition="+condition, "--timeout=5m", "--filename", example); err != nil {
			description, _ := cluster.Kubectl(ctx, "", "describe", "--filename", example)
			return fmt.Errorf("%w\n%s", err, description)
		}
	}
	table, err := cluster.Kubectl(ctx, "", "get", "pgs,pods", "--label-columns=pgsteady.io/role")
	fmt.Print(table)
	return err
}

// showReplication writes a row on the primary, reads it on a replica, and returns the primary's name.
func showReplication(ctx context.Context, cluster *testenv.Cluster) (string, error) {
	note := "hello " + rand.Text()[:6]
	primary, err := query(ctx, cluster, "primary", note,
		"CREATE TABLE IF NOT EXISTS greetings (note text); INSERT INTO greetings VALUES ('"+note+"') RETURNING note")
	if err != nil {
		return "", err
	}
	fmt.Printf("==> Wrote %q on the primary, %s\n", note, primary)
	replica, err := query(ctx, cluster, "replica", note, "SELECT note FROM greetings WHERE note = '"+note+"'")
	if err != nil {
		return "", err
	}
	fmt.Printf("==> Read  %q on a replica,   %s\n", note, replica)
	return primary, nil
}

// query repeats sql on a member with the role until the answer has want in it, and returns that member's name.
func query(ctx context.Context, cluster *testenv.Cluster, role, want, sql string) (string, error) {
	var pod, answer string
	var last error
	err := wait.PollUntilContextTimeout(ctx, 500*time.Millisecond, time.Minute, true, func(context.Context) (bool, error) {
		pod, last = cluster.Kubectl(ctx, "", "get", "pods", "--output=jsonpath={.items[0].metadata.name}",
			"--selector=pgsteady.io/cluster=shop,pgsteady.io/role="+role)
		if last == nil {
			answer, last = cluster.Kubectl(ctx, "", "exec", pod, "--container=postgres", "--", "psql", "-c", sql)
		}
		return last == nil && strings.Contains(answer, want), nil
	})
	if err != nil {
		return "", fmt.Errorf("looking for %q on a %s: %w", want, role, errors.Join(err, last))
	}
	return pod, nil
}
