package cluster_test

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	v1 "github.com/pgsteady/pgsteady/api/v1"
	"github.com/pgsteady/pgsteady/internal/testing/kubetest"
	"github.com/pgsteady/pgsteady/testenv"
)

// addNode makes up a node that only this test's members may use. Its zone can be "".
func (s shop) addNode(name, zone, status string) {
	s.T.Helper()
	node := &corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: s.Name + "-" + name}}
	node.Labels = map[string]string{corev1.LabelHostname: node.Name, "test": s.Name}
	if zone != "" {
		node.Labels[corev1.LabelTopologyZone] = zone
	}
	require.NoError(s.T, s.Client.Create(s.T.Context(), node))
	s.mergeStatus(node, status)
	// This replaces the taint of a new node, and keeps the pod of the operator's Deployment away.
	s.Merge(node, node.Name, "spec: {taints: [{key: test, effect: NoSchedule}]}")
}

// place creates a cluster whose volumes fit every node, and returns the nodes that the scheduler gives its members.
func (s shop) place(instances int) (nodes []string) {
	s.T.Helper()
	s.operator.Start()
	s.create(kubetest.Cluster("shop", "instances: "+strconv.Itoa(instances), "version: 15", "resources: {requests: {cpu: 1, memory: 1Gi}}",
		"podTemplate: {spec: {nodeSelector: {test: "+s.Name+"}, tolerations: [{key: test, operator: Exists}]}}"))
	for ordinal := range instances {
		name := "shop-" + strconv.Itoa(ordinal)
		s.awaitPod(name)
		s.create(fmt.Sprintf(`{apiVersion: v1, kind: PersistentVolume, metadata: {name: %s-%s},
  spec: {capacity: {storage: 1Gi}, accessModes: [ReadWriteOnce], csi: {driver: example.com, volumeHandle: %[1]s-%s}}}`, s.Name, name))
		var pod *corev1.Pod
		s.Await(name+" to get a node", func() error {
			if pod = kubetest.Get[corev1.Pod](s.Space, name); pod.Spec.NodeName != "" {
				return nil
			}
			// The scheduler can miss one change of the claim, and would then wait for five minutes.
			s.Merge(&corev1.PersistentVolumeClaim{}, "pgsteady-"+name, fmt.Sprintf(
				"{metadata: {annotations: {pv.kubernetes.io/bind-completed: 'yes', touched: '%d'}}, spec: {volumeName: %s-%s}}", time.Now().Unix(), s.Name, name))
			return fmt.Errorf("it has %v", pod.Status.Conditions)
		})
		nodes = append(nodes, strings.TrimPrefix(pod.Spec.NodeName, s.Name+"-"))
	}
	return slices.Sorted(slices.Values(nodes))
}

func TestWhereTheSchedulerPutsPods(t *testing.T) {
	t.Parallel()
	plane := kubetest.PrivateControlPlane(t)
	stop, err := plane.StartScheduler(t.Context())
	testenv.Require(t, err)
	t.Cleanup(stop)
	run := func(name string, test func(*testing.T, shop)) {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			space := kubetest.NewSpace(t, plane)
			test(t, shop{space, space.NewOperator()})
		})
	}
	const roomy = "{allocatable: {cpu: 64, memory: 256Gi, pods: 110}}"

	run("members take another zone over a better node", func(t *testing.T, s shop) {
		// The scheduler scales an image's size by the share of nodes that have it, and other subtests add nodes.
		for _, name := range []string{"a1", "a2"} {
			s.addNode(name, "a", "{allocatable: {cpu: 64, memory: 256Gi, pods: 110}, images: [{names: ["+testenv.PostgresImage(15)+"], sizeBytes: 8000000000}]}")
		}
		s.addNode("b", "b", "{allocatable: {cpu: 1, memory: 2Gi, pods: 110}}")
		require.Contains(t, s.place(2), "b")
	})
	run("members take different nodes where there are no zones", func(t *testing.T, s shop) {
		s.addNode("one", "", roomy)
		s.addNode("two", "", roomy)
		require.Equal(t, []string{"one", "two"}, s.place(2))
	})
	run("members share the only node", func(t *testing.T, s shop) {
		s.addNode("one", "a", roomy)
		require.Equal(t, []string{"one", "one"}, s.place(2))
	})
	run("an upgrade whose Job would not fit stops nothing", func(t *testing.T, s shop) {
		s.addNode("full", "", "{allocatable: {cpu: 64, memory: 256Gi, pods: 1}}")
		s.place(1)
		s.addNode("free", "", roomy)
		pod := &corev1.Pod{}
		s.Merge(pod, "shop-0", `metadata: {labels: {pgsteady.io/role: primary}, annotations: {pgsteady.io/volume: '{"started": true}', status: '`+patroniStatus("primary", 0)+`'}}`)
		s.mergeStatus(pod, "{conditions: [{type: Ready, status: 'True'}]}")
		s.Merge(&corev1.ConfigMap{}, "shop-patroni-leader", "metadata: {annotations: {leader: shop-0}}")
		kubetest.AwaitObject(s.Space, "shop-pins", "to know of the data", func(pins *corev1.ConfigMap) bool { return pins.Data["initialized"] == "true" })
		s.Patch("shop", "version: 17")

		// This control plane has no controller for Jobs.
		var jobs batchv1.JobList
		s.Await("the check's Job", func() error {
			if err := s.Client.List(t.Context(), &jobs); err != nil || len(jobs.Items) > 0 {
				return err
			}
			return fmt.Errorf("%s has none", s.Name)
		})
		job := &jobs.Items[0]
		check := &corev1.Pod{ObjectMeta: job.Spec.Template.ObjectMeta, Spec: job.Spec.Template.Spec}
		check.Name, check.OwnerReferences = "check", []metav1.OwnerReference{*metav1.NewControllerRef(job, batchv1.SchemeGroupVersion.WithKind("Job"))}
		require.NoError(t, s.Client.Create(t.Context(), check, client.FieldOwner("kube-controller-manager")))
		check = kubetest.AwaitObject(s.Space, "check", "to be looked at", func(pod *corev1.Pod) bool { return len(pod.Status.Conditions) > 0 })
		require.Empty(t, check.Spec.NodeName, "the upgrade itself could not run there")
		kubetest.AwaitObject(s.Space, "shop", "to say why it waits", func(resource *v1.Postgres) bool {
			return slices.ContainsFunc(resource.Status.Conditions, func(c metav1.Condition) bool {
				return c.Reason == "CheckingUpgrade" && strings.Contains(c.Message, "15 goes on serving") && strings.Contains(c.Message, "Too many pods")
			})
		})
	})
}
