package rules_test

import (
	"bytes"
	"testing"

	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
)

func TestAnAliasLeadsWhereItsOriginalDoes(t *testing.T) {
	objects := render(t, `
		services: {aliases: [{name: db, portName: sql, type: NodePort, nodePort: 30432, labels: {a: b}}, {name: db-repl, role: replica}]}
		pooler: {replicaPool: true, services: {aliases: [{name: pool-repl, role: replica}]}}
		superuserAlias: {name: admin}`)
	for alias, original := range map[string]string{"db": "shop-rw", "db-repl": "shop-ro", "pool-repl": "shop-pooler-ro"} {
		require.Equal(t, find[corev1.Service](objects, "Service", original).Spec.Selector, find[corev1.Service](objects, "Service", alias).Spec.Selector)
	}
	exposed := find[corev1.Service](objects, "Service", "db")
	requireYAML(t, "[{name: sql, port: 5432, targetPort: 5432, protocol: TCP, nodePort: 30432}]", exposed.Spec.Ports)
	require.Equal(t, "b", exposed.Labels["a"])

	copied := find[corev1.Secret](objects, "Secret", "admin")
	original := find[corev1.Secret](objects, "Secret", "shop-superuser").Data
	for key, value := range original {
		original[key] = bytes.ReplaceAll(value, []byte("/shop-superuser/ca.crt"), []byte("/admin/ca.crt"))
	}
	require.Equal(t, original, copied.Data)
	require.NotContains(t, copied.Labels, "pgsteady.io/data")
}

func TestAnAliasCannotTakeAnOwnName(t *testing.T) {
	for spec, path := range map[string]string{
		"services: {aliases: [{name: shop-ro}]}":                                       "spec.services.aliases[shop-ro].name",
		"services: {aliases: [{name: a}]}\npooler: {services: {aliases: [{name: a}]}}": "spec.pooler.services.aliases[a].name",
		"pooler: {services: {aliases: [{name: a, role: replica}]}}":                    "spec.pooler.services.aliases[a].role",
		"superuserAlias: {name: shop-members-ca}":                                      "spec.superuserAlias.name",
	} {
		require.ErrorContains(t, refusalOf(t, spec), path)
	}
}

func TestANewRoleLabelNeedsNewPods(t *testing.T) {
	require.NotEqual(t, render(t, "roleLabel: {key: role}").pod(), render(t, "roleLabel: {key: role, primary: master}").pod())
}
