package rules_test

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/yaml"

	"github.com/pgsteady/pgsteady/internal/operator/cluster"
	"github.com/pgsteady/pgsteady/internal/operator/cluster/pins"
	"github.com/pgsteady/pgsteady/internal/protocol"
	"github.com/pgsteady/pgsteady/rules"
)

// BenchmarkRender renders a cluster of two members, with other facts each time.
func BenchmarkRender(b *testing.B) {
	compiled, err := loadBuiltIn()
	require.NoError(b, err)
	resource := &unstructured.Unstructured{}
	require.NoError(b, yaml.Unmarshal([]byte(`{apiVersion: pgsteady.io/v1, kind: Postgres, metadata: {name: shop, namespace: shop}, spec: {
		version: 17, instances: 2, storage: {size: 1Gi}, deletionPolicy: Retain, hba: [hostssl all all all scram-sha-256],
		failover: {ttl: 20s, maximumLag: 1Mi}, initdb: {encoding: UTF8, locale: C.UTF-8}, rollout: {policy: Automatic}}}`), resource))
	facts := (&cluster.Facts{Pins: pins.Pins{Version: 17}, StorageFacts: cluster.StorageFacts{Replicas: 2}, Startup: protocol.Startup{State: protocol.StartNone}}).WithoutCredentials()
	b.ReportAllocs()
	for round := 0; b.Loop(); round++ {
		facts.Password = fmt.Sprint(round)
		_, err := rules.Render(compiled, resource, facts)
		require.NoError(b, err)
	}
}
