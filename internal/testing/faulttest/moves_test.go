package faulttest

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	v1 "github.com/pgsteady/pgsteady/api/v1"
	"github.com/pgsteady/pgsteady/internal/operator/cluster"
)

const (
	mostInstances = 3
	// scribble is in every hand edit that the operator has to undo.
	scribble = "scribble"
	byHand   = client.FieldOwner("kubectl-edit")
)

type spec struct {
	instances, cpu, connections, workMem int
	respelled, pooler, deletes           bool
}

func (s spec) manifest() string {
	cpu := fmt.Sprintf("%dm", s.cpu)
	if s.respelled {
		cpu = fmt.Sprintf("'0.%d'", s.cpu)
	}
	lines := []string{
		fmt.Sprint("instances: ", s.instances), "resources: {requests: {cpu: " + cpu + "}}",
		fmt.Sprintf("parameters: {max_connections: %d, work_mem: %dMB}", s.connections, 4+s.workMem),
	}
	if s.pooler {
		lines = append(lines, pooled)
	}
	if s.deletes {
		lines = append(lines, deletes)
	}
	return shop(lines...)
}

// move is one thing that a user, or bad luck, can do.
type move struct {
	name   string
	weight int
	do     func(*model)
}

var moves = []move{
	{"scale", 3, edits((*model).scale)},
	{"edit the pods", 1, edits(func(m *model) { m.spec.cpu, m.causes, m.steady = m.spec.cpu%300+100, m.causes+1, nil })},
	{"edit a parameter that needs a restart", 1, edits(func(m *model) { m.spec.connections, m.causes = 300-m.spec.connections, m.causes+1 })},
	{"edit a parameter that needs none", 2, edits(func(m *model) { m.spec.workMem++ })},
	{"respell a quantity", 2, edits(func(m *model) { m.spec.respelled = !m.spec.respelled })},
	{"add or remove the pooler", 2, edits(func(m *model) { m.spec.pooler = !m.spec.pooler })},
	{"change the deletion policy", 2, edits(func(m *model) { m.spec.deletes = !m.spec.deletes })},
	{"edit an object by hand", 3, (*model).editByHand},
	{"delete an object by hand", 2, (*model).deleteByHand},
	{"delete a pod", 1, (*model).deletePod},
	{"delete the cluster, or create it again", 2, (*model).deleteOrCreate},
	{"edit the role", 2, (*model).editRole},
	{"delete the database or the role, and create it again", 2, (*model).replaceDeclared},
	{"stall a watch", 3, (*model).stallWatch},
	{"let the watches catch up", 1, (*model).heal},
	{"restart the operator", 2, func(m *model) { m.operator.Restart() }},
	{"rest", 3, (*model).rest},
}

func (m *model) chooseMove() move {
	var weighted []move
	for _, move := range moves {
		for range move.weight {
			weighted = append(weighted, move)
		}
	}
	return pick(m, weighted...)
}

func pick[T any](m *model, choices ...T) T { return choices[m.dice.IntN(len(choices))] }

// edits also creates the cluster again, if it was deleted.
func edits(change func(*model)) func(*model) {
	return func(m *model) {
		change(m)
		m.applySpec()
	}
}

func (m *model) applySpec() {
	m.T.Logf("  %+v", m.spec)
	m.noteRetired()
	m.apply(m.spec.manifest())
	m.exists = true
}

func (m *model) scale() {
	before := m.spec.instances
	m.spec.instances = (before+m.dice.IntN(mostInstances-1))%mostInstances + 1
	for ordinal := m.spec.instances; ordinal < before; ordinal++ {
		delete(m.steady, fmt.Sprint("Pod/shop-", ordinal))
	}
	if m.spec.instances < before {
		m.causes++ // The primary may have to hand over.
	}
}

var handEdits = [][2]string{
	{"Service/shop-rw", `{"spec": {"selector": {"scribble": "1"}}}`},
	{"Service/shop-ro", `{"spec": {"ports": [{"name": "scribble", "port": 1}]}}`},
	{"StatefulSet/shop", `{"spec": {"template": {"metadata": {"annotations": {"scribble": "1"}}}}}`},
	{"PodDisruptionBudget/shop-members", `{"spec": {"selector": {"matchLabels": {"scribble": "1"}}}}`},
	{"Role/shop-members", `{"rules": [{"apiGroups": [""], "resources": ["configmaps"], "resourceNames": ["scribble"], "verbs": ["get"]}]}`},
	{"Secret/shop-superuser", `{"stringData": {"host": "scribble"}}`},
	{"Secret/app", `{"stringData": {"username": "scribble"}}`},
}

func (m *model) editByHand() {
	edit := pick(m, handEdits...)
	m.T.Log("  ", edit)
	err := m.Client.Patch(m.T.Context(), named(edit[0]), client.RawPatch(types.MergePatchType, []byte(edit[1])), byHand)
	require.NoError(m.T, client.IgnoreNotFound(err))
}

// disposable are objects of every cluster that hold no data.
var disposable = []string{"Service/shop-rw", "Service/shop-members", "PodDisruptionBudget/shop-members", "RoleBinding/shop-members", "Secret/shop-members", "StatefulSet/shop"}

func (m *model) deleteByHand() {
	key := pick(m, disposable...)
	if key == "StatefulSet/shop" {
		m.steady = nil
	}
	m.deleteObject(key)
}

func (m *model) deletePod() {
	key := fmt.Sprint("Pod/shop-", m.dice.IntN(m.spec.instances))
	delete(m.steady, key)
	m.deleteObject(key)
}

func (m *model) deleteObject(key string) {
	m.T.Log("  ", key)
	require.NoError(m.T, client.IgnoreNotFound(m.Client.Delete(m.T.Context(), named(key))))
}

func named(key string) *unstructured.Unstructured {
	kind, name, _ := strings.Cut(key, "/")
	object := &unstructured.Unstructured{}
	object.SetName(name)
	object.SetGroupVersionKind(cluster.Children[slices.IndexFunc(cluster.Children, func(child schema.GroupVersionKind) bool { return child.Kind == kind })])
	return object
}

func (m *model) deleteOrCreate() {
	if !m.exists {
		m.applySpec()
		return
	}
	propagation := pick(m, metav1.DeletePropagationBackground, metav1.DeletePropagationForeground)
	m.T.Log("  ", propagation)
	m.exists, m.steady = false, nil
	m.deleteAndAwait(shop(), v1.PostgresKind, propagation)
	if m.spec.deletes {
		m.forgetClusterData()
	}
}

func (m *model) forgetClusterData() {
	maps.DeleteFunc(m.kept, func(name, _ string) bool { return name != "Secret/app" })
	m.tap.change(func(j *journal) {
		maps.DeleteFunc(j.credentials, func(name string, _ []string) bool { return name != "app" })
	})
}

// deleteAndAwait leaves the caches stale, unless the deletion waits for the operator.
func (m *model) deleteAndAwait(manifest string, kind schema.GroupVersionKind, propagation metav1.DeletionPropagation) {
	m.delete(manifest, propagation)
	m.Await(kind.Kind+" to go", func() error {
		for name, resource := range m.list(kind) {
			if slices.ContainsFunc(resource.GetFinalizers(), func(finalizer string) bool { return strings.HasPrefix(finalizer, "pgsteady.io/") }) {
				m.heal()
			}
			return fmt.Errorf("%s is held by %q", name, resource.GetFinalizers())
		}
		return nil
	})
}

func (m *model) roleManifest() string { return role("app", append([]string{retains}, m.role...)...) }

func (m *model) editRole() {
	m.role = []string{pick(m, ownsOrders, readsOrders), fmt.Sprint("connectionLimit: ", 5+m.dice.IntN(5))}
	m.apply(m.roleManifest())
}

func (m *model) replaceDeclared() {
	manifest, kind := database(), v1.DatabaseKind
	if pick(m, true, false) {
		manifest, kind = m.roleManifest(), v1.RoleKind
	}
	m.deleteAndAwait(manifest, kind, metav1.DeletePropagationBackground)
	m.apply(manifest)
}

func (m *model) stallWatch() {
	resource := pick(m, "postgreses", "postgresroles", "secrets", "configmaps", "persistentvolumeclaims", "pods", "statefulsets", "services")
	m.T.Log("  ", resource)
	m.stalls = append(m.stalls, m.operator.Faults.Stall("watch "+resource))
}
