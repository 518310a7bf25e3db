package fleet

import (
	"fmt"
	"net"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/pgsteady/pgsteady/testenv"
)

const (
	zalandoUser    = "system:serviceaccount:default:postgres-operator"
	zalandoCluster = `{apiVersion: acid.zalan.do/v1, kind: postgresql, spec: {teamId: bench, numberOfInstances: 2, volume: {size: 1Gi}, postgresql: {version: "17"}}}`
)

var zalandoKind = schema.GroupVersionKind{Group: "acid.zalan.do", Version: "v1", Kind: "postgresql"}

// measureZalando has that operator create clusters, with its own configuration. It runs no SQL, writes
// no debug log, and is not held back by its limit of ten requests a second.
func measureZalando(b *testing.B, size int) cost {
	in := func(name string) string { return filepath.Join(*zalandoManifests, name) }
	w := newWorld(b, []string{in("postgresql.crd.yaml"), in("operatorconfiguration.crd.yaml"), in("postgresteam.crd.yaml")},
		in("operator-service-account-rbac.yaml"), in("configmap.yaml"))
	address := freeAddress(b)
	_, port, _ := net.SplitHostPort(address)
	w.kubectl("patch", "configmap", "postgres-operator", "--patch", fmt.Sprintf(`data: {api_port: %q, debug_logging: "false"}`, port))
	w.makeNamespaces(size)
	kubeconfig, err := w.ServiceAccountKubeconfig(b.Context(), "default", "postgres-operator")
	require.NoError(b, err)
	operator := startProcess(b, []string{"CONFIG_MAP_NAME=postgres-operator", "OPERATOR_NAMESPACE=default"}, *zalando,
		"-kubeconfig="+kubeconfig, "-outofcluster", "-nodatabaseaccess", "-noteamsapi", "-kubeqps=1000", "-kubeburst=1000")
	w.await("Zalando's operator", func() bool {
		_, err := download(b.Context(), "http://"+address+"/status/")
		return err == nil
	})
	follow(w, &corev1.Pod{}, w.playSpilo)

	since := time.Now()
	creation := costOf(operator, func() {
		w.create(zalandoCluster, 0, size)
		w.awaitCount(zalandoKind, size, func(resource *unstructured.Unstructured) bool {
			state, _, _ := unstructured.NestedString(resource.Object, "status", "PostgresClusterStatus")
			require.NotEqual(b, "CreateFailed", state)
			return state == "Running"
		})
	}).per(size)
	requests := w.requests(zalandoUser, since)
	creation.objects = len(slices.DeleteFunc(slices.Clone(requests), func(r testenv.Request) bool {
		return r.Verb != "create" || r.Resource == "events" || !clusterIn.MatchString(r.Name)
	})) / size
	report(b, "requests until ready, and objects, per cluster", "%.1f, %d", float64(len(requests))/float64(size), creation.objects)
	report(b, "CPU and time to create, per cluster", "%v, %v", creation.cpu, creation.time)
	operator.reportMemory(operator.rest())
	return creation
}

func (w *world) playSpilo(pod *corev1.Pod) {
	send := func(writer func(client.Object, client.Patch) error, patch string) {
		if err := writer(pod.DeepCopy(), client.RawPatch(types.MergePatchType, []byte(patch))); err != nil && w.b.Context().Err() == nil {
			w.b.Errorf("playing %s: %v", pod.Name, err)
		}
	}
	role := "replica"
	if strings.HasSuffix(pod.Name, "-0") {
		role = "master"
	}
	switch {
	case pod.Labels["spilo-role"] == "":
		send(func(pod client.Object, patch client.Patch) error { return w.client.Patch(w.b.Context(), pod, patch) },
			fmt.Sprintf(`{"metadata": {"labels": {"spilo-role": %q}}}`, role))
	case pod.Status.Phase != corev1.PodRunning:
		send(func(pod client.Object, patch client.Patch) error {
			return w.client.Status().Patch(w.b.Context(), pod, patch)
		},
			`{"status": {"phase": "Running", "conditions": [{"type": "Ready", "status": "True"}]}}`)
	}
}
