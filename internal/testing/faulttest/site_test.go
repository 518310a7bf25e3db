package faulttest

import (
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	v1 "github.com/pgsteady/pgsteady/api/v1"
	"github.com/pgsteady/pgsteady/internal/kube"
	"github.com/pgsteady/pgsteady/internal/operator/cluster"
	"github.com/pgsteady/pgsteady/internal/testing/kubetest"
	"github.com/pgsteady/pgsteady/internal/testing/pgtest"
	"github.com/pgsteady/pgsteady/internal/testing/simpod"
	"github.com/pgsteady/pgsteady/testenv"
)

// site is a namespace with an operator of its own, which has yet to start.
type site struct {
	*kubetest.Space

	operator *kubetest.Operator
	tap      *tap
	// pg is nil without databases and roles. In manifests, "@" stands for its prefix.
	pg    *pgtest.Env
	names names
	// resourceKinds and childKinds are those that it can have.
	resourceKinds, childKinds []schema.GroupVersionKind
}

func newSite(t *testing.T) *site {
	t.Helper()
	s := &site{Space: kubetest.NewSpace(t, kubetest.ControlPlane(t)), tap: &tap{}, names: names{}}
	s.childKinds = []schema.GroupVersionKind{kube.ConfigMapKind, kube.SecretKind}
	s.operator = s.newOperator(s.tap)
	return s
}

func (s *site) newOperator(tap *tap) *kubetest.Operator {
	operator := s.NewOperator()
	operator.Wrap = tap.wrap
	// A recheck would make up for a pass that a fault has lost.
	operator.Options.SQLRecheck = time.Hour
	return operator
}

func (s *site) simulatePods() {
	s.resourceKinds = append(s.resourceKinds, v1.PostgresKind)
	s.childKinds = slices.DeleteFunc(slices.Clone(cluster.Children), func(kind schema.GroupVersionKind) bool { return kind.Group == v1.PostgresKind.Group })
	simpod.Start(s.T, s.API.Config, simpod.Options{Namespaces: []string{s.Name}, SkipSettling: true})
}

// useServer declares the one PostgresServer of all sites. Every operator looks at every server, so
// one for each site would cost the square.
func (s *site) useServer() {
	s.resourceKinds = append(s.resourceKinds, v1.DatabaseKind, v1.RoleKind)
	server, err := postgres()
	testenv.Require(s.T, err)
	s.pg = pgtest.On(s.T, server, major, false)
	administrator.Do(func() {
		admin, err := client.New(s.API.Config, client.Options{})
		require.NoError(s.T, err)
		require.NoError(s.T, admin.Create(s.T.Context(), s.parse(fmt.Sprintf(adminSecret, s.pg.Admin, pgtest.Password))))
		require.NoError(s.T, admin.Create(s.T.Context(), s.parse(fmt.Sprintf(sharedServer, server.Host, server.Port))))
	})
}

var administrator sync.Once

const (
	adminSecret  = `{apiVersion: v1, kind: Secret, metadata: {namespace: default, name: admin}, stringData: {username: %s, password: %s}}`
	sharedServer = `{apiVersion: pgsteady.io/v1, kind: PostgresServer, metadata: {name: shared}, spec: {
		host: %s, port: %d, sslMode: disable, adminSecret: {namespace: default, name: admin}, tenants: [{namespaceSelector: {}}]}}`
)

func database(spec ...string) string { return onServer("PostgresDatabase", "orders", spec) }

func role(name string, spec ...string) string { return onServer("PostgresRole", name, spec) }

func onServer(kind, name string, spec []string) string {
	return fmt.Sprintf("apiVersion: pgsteady.io/v1\nkind: %s\nmetadata: {name: %s}\nspec: {server: {kind: PostgresServer, name: shared}, name: '@%[2]s', %s}",
		kind, name, strings.Join(spec, ", "))
}

func (s *site) parse(manifest string) *unstructured.Unstructured {
	s.T.Helper()
	object := &unstructured.Unstructured{}
	require.NoError(s.T, yaml.Unmarshal([]byte(manifest), object), manifest)
	return object
}

func (s *site) apply(manifests ...string) {
	s.T.Helper()
	for _, manifest := range manifests {
		if s.pg != nil {
			manifest = s.pg.Name(manifest)
		}
		s.Apply(manifest)
	}
}

func (s *site) delete(manifest string, propagation metav1.DeletionPropagation) {
	s.T.Helper()
	require.NoError(s.T, client.IgnoreNotFound(s.Client.Delete(s.T.Context(), s.parse(manifest), client.PropagationPolicy(propagation))))
}

// replaceIfDead is what a Deployment does for an operator that a fault has killed.
func (s *site) replaceIfDead() {
	if s.tap.read().dead {
		s.operator.Stop()
		s.tap.change(func(j *journal) { j.dead = false })
		s.operator.Start()
	}
}
