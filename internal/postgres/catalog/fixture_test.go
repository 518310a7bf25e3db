package catalog_test

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/pgsteady/pgsteady/internal/postgres/catalog"
	"github.com/pgsteady/pgsteady/internal/testing/pgtest"
	"github.com/pgsteady/pgsteady/pgdrop"
)

func TestMain(m *testing.M) { pgtest.Main(m) }

const withLogin = " LOGIN PASSWORD '" + pgtest.Password + "'"

// tenant is a namespace. Its resources are named after their SQL names.
type tenant struct {
	*pgtest.Env
	t      *testing.T
	server *catalog.Server
	wire   *pgtest.Wire
	id     catalog.Identity
}

func newTenant(t *testing.T, e *pgtest.Env) tenant {
	return tenant{Env: e, t: t, id: catalog.Identity{Namespace: "shop", Installation: "test"}}.through(new(pgtest.Wire))
}

func (n tenant) through(wire *pgtest.Wire) tenant {
	config := n.Config()
	config.Dial = wire.Dial
	server, err := catalog.Open(config)
	require.NoError(n.t, err)
	n.t.Cleanup(server.Close)
	n.server, n.wire = server, wire
	return n
}

func (n tenant) in(namespace string) tenant {
	n.id.Namespace = namespace
	return n
}

func (n tenant) resource(name string) catalog.Identity {
	if n.id.Name == "" {
		n.id.Name = name
	}
	return n.id
}

func (n tenant) database(name string) catalog.Database {
	return catalog.Database{Name: n.Name(name)}
}

func (n tenant) login(name string, level catalog.Level, databases ...string) catalog.Role {
	role := catalog.Role{Name: n.Name(name), Login: true, Password: &catalog.Password{Text: pgtest.Password, SecretUID: "uid", SecretVersion: "1"}}
	for _, database := range databases {
		role.Access = append(role.Access, catalog.Access{Database: n.Name(database), Level: level})
	}
	return role
}

func (n tenant) tryDatabase(spec catalog.Database) (catalog.Changes, error) {
	return n.server.EnsureDatabase(n.t.Context(), n.resource(spec.Name), spec)
}

func (n tenant) tryRole(spec catalog.Role) (catalog.Changes, error) {
	return n.server.EnsureRole(n.t.Context(), n.resource(spec.Name), spec)
}

func (n tenant) dropDatabase(name string) (catalog.Changes, error) {
	return n.server.DropDatabase(n.t.Context(), n.resource(n.Name(name)), n.Name(name))
}

func (n tenant) dropRole(name string) (catalog.Changes, error) {
	return n.server.DropRole(n.t.Context(), n.resource(n.Name(name)), n.Name(name))
}

// ensureDatabase also proves, in every test, that a second pass sends no command.
func (n tenant) ensureDatabase(spec catalog.Database) catalog.Changes {
	n.t.Helper()
	return n.settle(func() (catalog.Changes, error) { return n.tryDatabase(spec) })
}

func (n tenant) ensureRole(spec catalog.Role) catalog.Changes {
	n.t.Helper()
	return n.settle(func() (catalog.Changes, error) { return n.tryRole(spec) })
}

func (n tenant) settle(pass func() (catalog.Changes, error)) catalog.Changes {
	n.t.Helper()
	changes := n.succeeds(pass())
	sent := len(n.wire.Commands())
	require.Empty(n.t, n.succeeds(pass()), "changes at rest")
	require.Empty(n.t, n.wire.Commands()[sent:], "commands at rest")
	return changes
}

func (n tenant) succeeds(changes catalog.Changes, err error) catalog.Changes {
	n.t.Helper()
	require.NoError(n.t, err)
	return changes
}

// failure is an error that a test expected.
type failure struct {
	waiting  bool
	blockers []pgdrop.Blocker
}

func (n tenant) failsWith(reason catalog.Reason, mention string) func(catalog.Changes, error) failure {
	return func(_ catalog.Changes, err error) failure {
		n.t.Helper()
		var got *catalog.Error
		require.ErrorAs(n.t, err, &got)
		require.Equal(n.t, reason, got.Reason, got.Message)
		require.Contains(n.t, got.Message, n.Name(mention))
		require.NotContains(n.t, got.Message, pgtest.Password)
		return failure{got.Waiting(), got.Blockers}
	}
}

func (n tenant) cannotConnect(user, database string) {
	n.t.Helper()
	_, err := n.TryLogin(user, database)
	require.Error(n.t, err)
}
