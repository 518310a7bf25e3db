package cluster_test

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	v1 "github.com/pgsteady/pgsteady/api/v1"
	"github.com/pgsteady/pgsteady/internal/testing/kubetest"
)

// manual keeps the pods, which only a test makes ready, through an edit of their template.
const manual = "rollout: {policy: Manual}"

// shop is a namespace with an operator of its own, for one cluster named shop.
type shop struct {
	*kubetest.Space

	operator *kubetest.Operator
}

// newShop leaves the operator stopped, and creates no cluster.
func newShop(t *testing.T) shop {
	t.Helper()
	space := kubetest.NewSpace(t, kubetest.ControlPlane(t))
	return shop{space, space.NewOperator()}
}

// runningShop has a cluster that is Ready.
func runningShop(t *testing.T, spec ...string) shop {
	t.Helper()
	s := newShop(t)
	s.operator.Start()
	s.run(spec...)
	return s
}

func (s shop) run(spec ...string) {
	s.T.Helper()
	s.create(kubetest.Cluster("shop", spec...))
	s.serve()
}

// serve reports, in the place of kubelets and Patroni, that all members serve.
func (s shop) serve() {
	s.T.Helper()
	var members []string
	for ordinal := range int(s.resource().Spec.Instances) {
		s.runMember(ordinal)
		members = append(members, "shop-"+strconv.Itoa(ordinal))
	}
	s.Merge(&corev1.ConfigMap{}, "shop-patroni-sync", fmt.Sprintf("metadata: {annotations: {leader: shop-0, sync_standby: '%s', quorum: '%d'}}",
		strings.Join(members[1:], ","), max(len(members)-2, 0)))
	s.Merge(&corev1.ConfigMap{}, "shop-patroni-leader", "metadata: {annotations: {leader: shop-0}}")
	s.settle()
	s.AwaitCondition("shop", v1.ConditionReady, metav1.ConditionTrue, "Ready")
	kubetest.AwaitObject(s.Space, "shop-pins", "to know of the data", func(pins *corev1.ConfigMap) bool { return pins.Data["initialized"] == "true" })
}

// settle dates Patroni's configuration back, which spares the wait for members to read it.
func (s shop) settle() {
	s.T.Helper()
	config := kubetest.Get[corev1.ConfigMap](s.Space, "shop-patroni-config")
	patch := client.MergeFrom(config.DeepCopy())
	for i := range config.ManagedFields {
		config.ManagedFields[i].Time = new(metav1.NewTime(time.Now().Add(-time.Hour)))
	}
	// The API server ignores a change of nothing but these times.
	config.Annotations["settled"] = config.ResourceVersion
	require.NoError(s.T, s.Client.Patch(s.T.Context(), config, patch))
}

func (s shop) runMember(ordinal int) {
	s.T.Helper()
	name, role := "shop-"+strconv.Itoa(ordinal), "replica"
	if ordinal == 0 {
		role = "primary"
	}
	s.awaitPod(name)
	claim := &corev1.PersistentVolumeClaim{}
	s.Merge(claim, "pgsteady-"+name, "spec: {volumeName: "+name+"}")
	s.mergeStatus(claim, "{phase: Bound, capacity: {storage: "+claim.Spec.Resources.Requests.Storage().String()+"}}")
	pod := &corev1.Pod{}
	s.Merge(pod, name, `metadata: {labels: {pgsteady.io/role: `+role+`}, annotations: {pgsteady.io/volume: '{"started": true}', status: '`+patroniStatus(role, 0)+`'}}`)
	s.mergeStatus(pod, "{conditions: [{type: Ready, status: 'True'}]}")
}

func patroniStatus(role string, position int) string {
	streaming := map[string]string{"replica": "streaming"}[role]
	return fmt.Sprintf(`{"state": "running", "role": %q, "replication_state": %q, "xlog_location": %d}`, role, streaming, position)
}

func (s shop) awaitPod(name string) *corev1.Pod {
	s.T.Helper()
	return kubetest.AwaitObject(s.Space, name, "to exist", func(*corev1.Pod) bool { return true })
}

func (s shop) resource() *v1.Postgres {
	s.T.Helper()
	return kubetest.Get[v1.Postgres](s.Space, "shop")
}

func (s shop) mergeStatus(object client.Object, status string) {
	s.T.Helper()
	patch, err := yaml.YAMLToJSON([]byte("status: " + status))
	require.NoError(s.T, err)
	require.NoError(s.T, s.Client.Status().Patch(s.T.Context(), object, client.RawPatch(types.MergePatchType, patch)))
}

func (s shop) create(manifest string) *unstructured.Unstructured {
	s.T.Helper()
	object := &unstructured.Unstructured{}
	require.NoError(s.T, yaml.Unmarshal([]byte(manifest), object))
	require.NoError(s.T, s.Client.Create(s.T.Context(), object))
	return object
}

// awaitPass returns when the operator has come to a verdict on all that it saw before the call.
func (s shop) awaitPass() {
	s.T.Helper()
	// Only a new generation shows in the status, and a tenant changes no object.
	resource := s.resource()
	s.Merge(resource, "shop", fmt.Sprintf("spec: {tenants: [{namespaceSelector: {matchLabels: {pass: '%d'}}}]}", resource.Generation))
	kubetest.AwaitObject(s.Space, "shop", "to be seen", func(now *v1.Postgres) bool { return now.Status.ObservedGeneration == resource.Generation })
}

// storedData is all that Retain promises to keep, with the uid and content of each object.
func (s shop) storedData() []string {
	s.T.Helper()
	var (
		secrets    corev1.SecretList
		configMaps corev1.ConfigMapList
		claims     corev1.PersistentVolumeClaimList
		stored     []string
	)
	for _, list := range []client.ObjectList{&secrets, &configMaps, &claims} {
		require.NoError(s.T, s.Client.List(s.T.Context(), list, client.MatchingLabels{"pgsteady.io/data": "true"}))
	}
	add := func(object metav1.ObjectMeta, content any) {
		stored = append(stored, fmt.Sprint(object.Name, " ", object.UID, object.DeletionTimestamp, object.OwnerReferences, content))
	}
	for _, secret := range secrets.Items {
		add(secret.ObjectMeta, secret.Data)
	}
	for _, configMap := range configMaps.Items {
		add(configMap.ObjectMeta, configMap.Data)
	}
	for _, claim := range claims.Items {
		add(claim.ObjectMeta, claim.Spec.VolumeName)
	}
	require.GreaterOrEqual(s.T, len(stored), len(kubetest.Kept("shop", 1)))
	return slices.Sorted(slices.Values(stored))
}

func (s shop) exists(object string) bool {
	s.T.Helper()
	return s.Kubectl("get", object, "--ignore-not-found", "--output=name") != ""
}
