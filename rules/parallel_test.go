package rules_test

import (
	"fmt"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/yaml"

	"github.com/pgsteady/pgsteady/rules"
)

func TestParallelRendersGiveWhatEachGivesAlone(t *testing.T) {
	shared, err := rules.Load(rules.Settings{}, "")
	require.NoError(t, err)
	alone, err := rules.Load(rules.Settings{}, "")
	require.NoError(t, err)
	resources, rendered := make([]*unstructured.Unstructured, 8), make([][]*unstructured.Unstructured, 8)
	var running sync.WaitGroup
	for number := range resources {
		resources[number] = &unstructured.Unstructured{}
		require.NoError(t, yaml.Unmarshal(fmt.Appendf(nil, `{apiVersion: pgsteady.io/v1, kind: Postgres, metadata: {name: db%d, namespace: shop},
			spec: {version: 17, instances: %d, storage: {size: 1Gi}, pooler: {}}}`, number, number+1), resources[number]))
		running.Go(func() {
			objects, err := rules.Render[struct{}](shared, resources[number], nil)
			assert.NoError(t, err)
			rendered[number] = objects
		})
	}
	running.Wait()
	for number, resource := range resources {
		want, err := rules.Render[struct{}](alone, resource, nil)
		require.NoError(t, err)
		require.Equal(t, want, rendered[number])
	}
}
