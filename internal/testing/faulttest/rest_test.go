package faulttest

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"

	v1 "github.com/pgsteady/pgsteady/api/v1"
	"github.com/pgsteady/pgsteady/internal/kube"
	"github.com/pgsteady/pgsteady/internal/testing/kubetest"
)

// objects are by "Kind/name".
type objects map[string]*unstructured.Unstructured

// list leaves out what Kubernetes makes at its own pace: the default account, and the pods of poolers.
func (s *site) list(kinds ...schema.GroupVersionKind) objects {
	s.T.Helper()
	found := objects{}
	for _, kind := range kinds {
		list := &unstructured.UnstructuredList{}
		list.SetGroupVersionKind(kind)
		require.NoError(s.T, s.Client.List(s.T.Context(), list))
		for _, object := range list.Items {
			if owner := metav1.GetControllerOf(&object); object.GetName() != "default" && (owner == nil || owner.Kind != "ReplicaSet") {
				found[kind.Kind+"/"+object.GetName()] = &object
			}
		}
	}
	return found
}

// ready returns all objects, if each resource says that it is ready and nothing is about to go.
func (s *site) ready() (objects, error) {
	all := s.list(s.resourceKinds...)
	for name, resource := range all {
		if ready := s.readiness(resource); ready.Status != metav1.ConditionTrue || ready.ObservedGeneration != resource.GetGeneration() {
			return nil, fmt.Errorf("%s, at generation %d, has %+v", name, resource.GetGeneration(), ready)
		}
	}
	maps.Copy(all, s.list(s.childKinds...))
	present := map[types.UID]bool{}
	for _, object := range all {
		present[object.GetUID()] = true
	}
	for name, object := range all {
		if owner := metav1.GetControllerOf(object); object.GetDeletionTimestamp() != nil || owner != nil && !present[owner.UID] {
			return nil, fmt.Errorf("%s has yet to go", name)
		}
		// What one pass prunes, only the next one forgets.
		for _, entry := range s.progress(object).Inventory() {
			if !present[entry.UID] {
				return nil, fmt.Errorf("%s still lists %s %s", name, entry.Kind, entry.Name)
			}
		}
	}
	return all, nil
}

func (s *site) readiness(resource *unstructured.Unstructured) metav1.Condition {
	return *cmp.Or(meta.FindStatusCondition(s.progress(resource).Conditions, v1.ConditionReady), &metav1.Condition{})
}

// progress is empty for an object that is no resource of ours.
func (s *site) progress(object *unstructured.Unstructured) v1.Progress {
	var parsed struct {
		Status v1.Progress `json:"status"`
	}
	if slices.Contains(s.resourceKinds, object.GroupVersionKind()) {
		require.NoError(s.T, runtime.DefaultUnstructuredConverter.FromUnstructured(object.Object, &parsed))
	}
	return parsed.Status
}

// awaitRest returns the objects once all is ready, and a further pass over each cluster has written
// nothing. It also returns the journal from before that pass.
func (s *site) awaitRest(beforePass func()) (all objects, before journal) {
	s.T.Helper()
	s.Await("the operator to rest", func() (err error) {
		if all, err = s.ready(); err != nil {
			return err
		}
		before = s.tap.read()
		beforePass()
		provoked := s.provokePasses(all)
		after, err := s.ready()
		if err != nil {
			return err
		}
		if writes := s.tap.read().attempted[len(before.attempted):]; !slices.Equal(writes, provoked) {
			return fmt.Errorf("it sent %q", writes)
		}
		return s.describe(all, "").differenceFrom(s.describe(after, ""))
	})
	return all, before
}

// provokePasses returns the writes that it has asked for. Only a new generation shows that a pass has
// run, and a tenant changes no object.
func (s *site) provokePasses(all objects) (writes []string) {
	for name, resource := range all {
		if strings.HasPrefix(name, v1.PostgresKind.Kind+"/") {
			edited := &v1.Postgres{}
			s.Merge(edited, resource.GetName(), map[bool]string{false: "spec: {tenants: []}", true: "spec: {tenants: null}"}[kube.Field[any](resource, "spec", "tenants") != nil])
			kubetest.AwaitObject(s.Space, edited.Name, "to be seen", func(now *v1.Postgres) bool { return now.Status.ObservedGeneration >= edited.Generation })
			writes = append(writes, "patch postgreses/status "+edited.Name)
		}
	}
	return writes
}

func (s *site) awaitReady() (all objects) {
	s.T.Helper()
	s.Await("all to be ready", func() (err error) {
		all, err = s.ready()
		return err
	})
	return all
}
