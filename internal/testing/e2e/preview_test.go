package e2e

import (
	"context"
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"

	v1 "github.com/pgsteady/pgsteady/api/v1"
	"github.com/pgsteady/pgsteady/internal/kube/manifest"
	"github.com/pgsteady/pgsteady/internal/operator/cluster"
	"github.com/pgsteady/pgsteady/internal/testing/kubetest"
	"github.com/pgsteady/pgsteady/rules"
)

func TestTheOperatorStoresWhatTheRulesRenderFromTheSameFacts(t *testing.T) {
	inParallel(t)
	s := newSite(t)
	compiled, err := rules.Load(rules.Settings{}, "")
	require.NoError(t, err)
	documents, err := manifest.Read([]string{kubetest.Root("deploy", "examples")}, nil)
	require.NoError(t, err)
	documents = slices.DeleteFunc(documents, func(d manifest.Document) bool { return d.Object.GroupVersionKind() != v1.PostgresKind })
	require.NotEmpty(t, documents)
	// Some examples name images that are not ours to pull.
	s.Kubectl("create", "quota", "no-pods", "--hard=pods=0")
	s.Kubectl("wait", "quota/no-pods", "--for=jsonpath={.status.hard.pods}=0", "--timeout=3m")
	s.Apply("{apiVersion: storage.k8s.io/v1, kind: StorageClass, metadata: {name: fast}, provisioner: example.com/none}")
	for _, document := range documents {
		resource := document.Object
		require.NoError(t, s.Client.Create(t.Context(), resource.DeepCopy()))
		require.NoError(t, manifest.Admit(t.Context(), resource, s.Name))
		s.Await("the objects of "+resource.GetName(), func() error {
			observed, err := cluster.Observe(t.Context(), ofCluster{s, resource.GetName()}, kubetest.Get[v1.Postgres](s.Space, resource.GetName()), time.Now())
			require.NoError(t, err)
			facts, err := cluster.StateOf(observed).Facts()
			require.NoError(t, err)
			objects, err := rules.Render(compiled, resource, facts)
			require.NoError(t, err)
			return s.holdsAll(objects)
		})
	}
}

// holdsAll allows for what the API server adds.
func (s site) holdsAll(objects []*unstructured.Unstructured) error {
	for _, object := range objects {
		stored := &unstructured.Unstructured{}
		stored.SetGroupVersionKind(object.GroupVersionKind())
		if err := s.Client.Get(s.T.Context(), client.ObjectKeyFromObject(object), stored); err != nil {
			return err
		}
		if !equality.Semantic.DeepDerivative(object.Object, stored.Object) {
			return fmt.Errorf("the rules give %v, and the API server has %v", object, stored)
		}
	}
	return nil
}

type ofCluster struct {
	site site
	name string
}

func (l ofCluster) List(ctx context.Context, kind schema.GroupVersionKind) (objects []*unstructured.Unstructured, err error) {
	list := &unstructured.UnstructuredList{}
	list.SetGroupVersionKind(kind)
	err = l.site.Client.List(ctx, list, client.MatchingLabels{cluster.Label: l.name})
	for i := range list.Items {
		objects = append(objects, &list.Items[i])
	}
	return objects, err
}
