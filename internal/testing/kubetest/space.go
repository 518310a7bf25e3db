// Package kubetest holds what the tests with and without nodes share: a namespace for each test,
// and ways to wait for what happens in it. Without nodes, it also runs the operator.
package kubetest

import (
	"context"
	"fmt"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	kruntime "k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/kubernetes/scheme"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	v1 "github.com/pgsteady/pgsteady/api/v1"
	"github.com/pgsteady/pgsteady/internal/kube/manifest"
	"github.com/pgsteady/pgsteady/testenv"
)

// patience is generous, as only a failing test uses it up.
const patience = 3 * time.Minute

// Root is the root of the repository.
func Root(names ...string) string {
	_, file, _, _ := runtime.Caller(0)
	return filepath.Join(append([]string{filepath.Dir(file), "..", "..", ".."}, names...)...)
}

// Space is one test's namespace, at the restricted pod security level.
type Space struct {
	T      testing.TB
	API    *testenv.API
	Client client.Client
	Name   string
}

// NewSpace creates a namespace, and starts to delete it when the test ends, unless its control plane
// is about to go anyway.
func NewSpace(t testing.TB, api *testenv.API) *Space {
	t.Helper()
	kinds := kruntime.NewScheme()
	require.NoError(t, scheme.AddToScheme(kinds))
	require.NoError(t, v1.AddToScheme(kinds))
	server := rest.CopyConfig(api.Config)
	server.WarningHandler = rest.NoWarnings{}
	admin, err := client.New(server, client.Options{Scheme: kinds})
	require.NoError(t, err)
	namespace := &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{
		GenerateName: "test-", Labels: map[string]string{"pod-security.kubernetes.io/enforce": "restricted"},
	}}
	require.NoError(t, admin.Create(t.Context(), namespace))
	s := &Space{T: t, API: api, Client: client.NewNamespacedClient(admin, namespace.Name), Name: namespace.Name}
	t.Cleanup(func() {
		if t.Failed() {
			s.describe()
		}
		if !isDisposable(api) {
			require.NoError(t, client.IgnoreNotFound(admin.Delete(context.Background(), namespace)))
		}
	})
	return s
}

func (s *Space) describe() {
	for _, args := range [][]string{
		{"get", "pgsteady,pods,pvc", "--output=wide"},
		{"events"},
		{"logs", "--selector=pgsteady.io/cluster", "--prefix", "--tail=40", "--ignore-errors", "--max-log-requests=20"},
	} {
		output, err := s.API.Kubectl(context.Background(), "", append([]string{"--namespace", s.Name}, args...)...)
		s.T.Logf("kubectl %s: %v\n%s", args[0], err, output)
	}
}

// Try runs kubectl in this namespace.
func (s *Space) Try(stdin string, args ...string) (string, error) {
	output, err := s.API.Kubectl(s.T.Context(), stdin, append([]string{"--namespace", s.Name}, args...)...)
	return strings.TrimSpace(output), err
}

// Kubectl is Try for what must succeed.
func (s *Space) Kubectl(args ...string) string {
	s.T.Helper()
	output, err := s.Try("", args...)
	require.NoError(s.T, err)
	return output
}

// Apply applies manifests as a GitOps tool does.
func (s *Space) Apply(manifests string) {
	s.T.Helper()
	documents, err := manifest.Read([]string{"-"}, strings.NewReader(manifests))
	require.NoError(s.T, err)
	for _, document := range documents {
		text, err := document.Object.MarshalJSON()
		require.NoError(s.T, err)
		require.NoError(s.T, s.Client.Patch(s.T.Context(), document.Object, client.RawPatch(types.ApplyPatchType, text),
			client.FieldOwner("gitops"), client.ForceOwnership, client.FieldValidation(metav1.FieldValidationStrict)))
	}
}

// Patch merges YAML into the spec of a cluster.
func (s *Space) Patch(cluster, spec string) {
	s.T.Helper()
	s.Merge(anyCluster(), cluster, "spec: {"+spec+"}")
}

// Merge merges YAML into an object as a controller would, not as kubectl, and reads the result into it.
func (s *Space) Merge(object client.Object, name, patch string) {
	s.T.Helper()
	require.NoError(s.T, s.TryMerge(object, name, patch))
}

// TryMerge is Merge for what may be refused.
func (s *Space) TryMerge(object client.Object, name, patch string) error {
	text, err := yaml.YAMLToJSON([]byte(patch))
	if err != nil {
		return err
	}
	object.SetName(name)
	return s.Client.Patch(s.T.Context(), object, client.RawPatch(types.MergePatchType, text), client.FieldValidation(metav1.FieldValidationStrict))
}

// Await waits until check returns nil. A costly check, such as one that starts kubectl, is repeated less often.
func (s *Space) Await(what string, check func() error) {
	s.T.Helper()
	deadline := time.Now().Add(patience)
	for delay := 20 * time.Millisecond; ; delay *= 2 {
		started := time.Now()
		err := check()
		if err == nil {
			return
		}
		require.True(s.T, time.Now().Before(deadline), "waiting for %s: %v", what, err)
		delay = min(delay, max(400*time.Millisecond, 4*time.Since(started)), 1500*time.Millisecond)
		time.Sleep(delay)
	}
}

// Get reads an object that must exist.
func Get[T any, P interface {
	*T
	client.Object
}](s *Space, name string) *T {
	s.T.Helper()
	object := P(new(T))
	require.NoError(s.T, s.Client.Get(s.T.Context(), client.ObjectKey{Name: name}, object))
	return object
}

// AwaitObject waits until an object exists and is as wanted.
func AwaitObject[T any, P interface {
	*T
	client.Object
}](s *Space, name, what string, wanted func(*T) bool) *T {
	s.T.Helper()
	var object P
	s.Await(name+" "+what, func() error {
		object = new(T)
		if err := s.Client.Get(s.T.Context(), client.ObjectKey{Name: name}, object); err != nil || wanted(object) {
			return err
		}
		return fmt.Errorf("it is not, at version %s", object.GetResourceVersion())
	})
	return object
}

// AwaitCondition waits until a cluster's current spec has led to a condition with this status and reason.
func (s *Space) AwaitCondition(cluster, name string, status metav1.ConditionStatus, reason string) *v1.Postgres {
	s.T.Helper()
	var resource v1.Postgres
	s.Await(fmt.Sprintf("%s to have %s=%s (%s)", cluster, name, status, reason), func() error {
		resource = v1.Postgres{}
		if err := s.Client.Get(s.T.Context(), client.ObjectKey{Name: cluster}, &resource); err != nil {
			return err
		}
		found := meta.FindStatusCondition(resource.Status.Conditions, name)
		if found == nil || found.Status != status || found.Reason != reason || resource.Status.ObservedGeneration != resource.Generation {
			return fmt.Errorf("it has %+v", resource.Status.Conditions)
		}
		return nil
	})
	return &resource
}

// AwaitStalled waits until a cluster is stalled for a reason, and returns the message.
func (s *Space) AwaitStalled(cluster, reason string) string {
	s.T.Helper()
	resource := s.AwaitCondition(cluster, v1.ConditionStalled, metav1.ConditionTrue, reason)
	return meta.FindStatusCondition(resource.Status.Conditions, v1.ConditionStalled).Message
}

// Objects lists what exists of a cluster, as sorted "kind/name".
func (s *Space) Objects(cluster string) []string {
	s.T.Helper()
	var names []string
	for _, kind := range objectKinds {
		list := &metav1.PartialObjectMetadataList{}
		list.SetGroupVersionKind(schema.GroupVersionKind{Group: kind.Group, Version: "v1", Kind: kind.Kind + "List"})
		require.NoError(s.T, s.Client.List(s.T.Context(), list))
		for _, object := range list.Items {
			if name := strings.TrimPrefix(strings.TrimPrefix(object.Name, "pgsteady-wal-"), "pgsteady-"); name == cluster || strings.HasPrefix(name, cluster+"-") {
				names = append(names, strings.ToLower(kind.String())+"/"+object.Name)
			}
		}
	}
	slices.Sort(names)
	return names
}

var objectKinds = []schema.GroupKind{
	{Kind: "Pod"}, {Kind: "PersistentVolumeClaim"}, {Kind: "ConfigMap"}, {Kind: "Secret"}, {Kind: "Service"}, {Kind: "Endpoints"},
	{Kind: "ServiceAccount"}, {Group: "apps", Kind: "StatefulSet"}, {Group: "apps", Kind: "ControllerRevision"},
	{Group: "apps", Kind: "Deployment"}, {Group: "apps", Kind: "ReplicaSet"}, {Group: "batch", Kind: "Job"},
	{Group: "discovery.k8s.io", Kind: "EndpointSlice"}, {Group: "policy", Kind: "PodDisruptionBudget"},
	{Group: "rbac.authorization.k8s.io", Kind: "Role"}, {Group: "rbac.authorization.k8s.io", Kind: "RoleBinding"},
}

// AwaitObjects waits until exactly these objects of a cluster are left.
func (s *Space) AwaitObjects(cluster string, wanted []string) {
	s.T.Helper()
	s.Await("the objects of "+cluster, func() error {
		if got := s.Objects(cluster); !slices.Equal(got, wanted) {
			return fmt.Errorf("there are %v, not %v", got, wanted)
		}
		return nil
	})
}

// AwaitGone waits until a resource, given as kubectl names it, no longer exists.
func (s *Space) AwaitGone(kind, name string) {
	s.T.Helper()
	s.Await(kind+" "+name+" to go", func() error {
		_, err := s.Try("", "wait", "--for=delete", "--timeout=20s", kind+"/"+name)
		return err
	})
}
