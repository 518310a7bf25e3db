package catalog_test

import (
	"fmt"
	"math/rand/v2"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/pgsteady/pgsteady/internal/postgres"
	"github.com/pgsteady/pgsteady/internal/postgres/catalog"
	"github.com/pgsteady/pgsteady/internal/testing/pgtest"
	"github.com/pgsteady/pgsteady/testenv"
)

var fragments = []string{
	`"`, `'`, `\`, " ", "A", "z", "-", "_", "%", "%20", "@", ":", "/", "?", "#", "=", ",", ".", "$1", "$$", "--", "/*", "{", "}",
	"é", "e\u0301", "ß", "\ufb01", "\u00a0", "\ufffd", "日本", "😀", "NULL", `"; DROP ROLE canary; --`, `'; DROP ROLE canary; --`,
}

// text starts with prefix, and half the time is exactly limit bytes long.
func text(random *rand.Rand, prefix string, limit int) string {
	if random.IntN(2) == 0 {
		limit = len(prefix) + 1 + random.IntN(limit-len(prefix))
	}
	for len(prefix) < limit {
		if next := fragments[random.IntN(len(fragments))]; len(prefix+next) <= limit {
			prefix += next
		}
	}
	return prefix
}

func TestAnyNameAndPasswordLogsInThroughLibpq(t *testing.T) {
	cases := 5
	if testenv.Long() {
		cases = 50
	}
	pgtest.Each(t, func(t *testing.T, e *pgtest.Env) {
		e.AsAdmin("CREATE ROLE canary")
		defer e.AsAdmin("DROP ROLE canary")
		seed := uint64(e.Major)
		if e.Superuser {
			seed += 100
		}
		random := rand.New(rand.NewPCG(seed, 0))
		for range cases {
			useOddNames(newTenant(t, e.Fresh()), random)
		}
	})
}

func useOddNames(n tenant, random *rand.Rand) {
	db := catalog.Database{
		Name: text(random, n.Name("@"), 63-len("_writer")), Owner: text(random, n.Name("@o"), 63), Schemas: []string{text(random, "", 63)},
	}
	db.Extensions = []catalog.Extension{{Name: "tcn", Schema: db.Schemas[0]}}
	password := text(random, "secret", 80)
	app := catalog.Role{
		Name: text(random, n.Name("@r"), 63), Login: true, Password: &catalog.Password{Text: password, SecretUID: text(random, "", 20)},
		Access:     []catalog.Access{{Database: db.Name, Level: catalog.Owner}},
		Parameters: map[string]string{"search_path": postgres.Ident(db.Schemas[0])},
	}
	n.t.Logf("database %q, owner %q, schema %q, role %q, password %q", db.Name, db.Owner, db.Schemas[0], app.Name, password)
	changes := append(n.ensureDatabase(db), n.ensureRole(app)...)

	psql := exec.CommandContext(n.t.Context(), filepath.Join(n.Server.BinDir, "psql"), "-XqAt", "-d", n.URI(app.Name, password, db.Name),
		"-c", "SELECT concat_ws(E'\n', session_user, current_user, current_database(), current_schema)", "-c", "SET ROLE NONE; CREATE TABLE t ()")
	psql.Env = []string{"PGCLIENTENCODING=UTF8"}
	output, err := psql.CombinedOutput()
	require.NoError(n.t, err, string(output))
	require.Equal(n.t, strings.Join([]string{app.Name, db.Owner, db.Name, db.Schemas[0], ""}, "\n"), string(output))
	require.False(n.t, n.wire.Saw(password))
	require.NotContains(n.t, fmt.Sprintf("%#v", changes), "SCRAM")

	n.succeeds(n.server.DropRole(n.t.Context(), n.resource(app.Name), app.Name))
	n.succeeds(n.server.DropDatabase(n.t.Context(), n.resource(db.Name), db.Name))
	require.Empty(n.t, n.Existing())
	n.server.Close()
}

func TestLookalikeNamesAreDifferentRoles(t *testing.T) {
	pgtest.Some(t, func(t *testing.T, e *pgtest.Env) {
		n := newTenant(t, e)
		for _, name := range []string{"@a_b", "@a-b", "@A_B", "PUBLIC", "session_user"} {
			assert.Len(t, n.ensureRole(n.login(name, catalog.Read)).Only(catalog.Created), 1)
			n.Login(name, "postgres")
			assert.Len(t, n.succeeds(n.dropRole(name)), 1)
		}
	})
}

func TestPasswordIsSentOnlyWhenItsSecretChanges(t *testing.T) {
	pgtest.Each(t, func(t *testing.T, e *pgtest.Env) {
		n := newTenant(t, e)
		app := n.login("@app", catalog.Read)
		logsIn := func(password string) bool {
			conn, err := pgx.Connect(t.Context(), n.URI(app.Name, password, "postgres"))
			return err == nil && conn.Close(t.Context()) == nil
		}
		n.ensureRole(app)
		for _, next := range []catalog.Password{{Text: "edited\n", SecretUID: "uid", SecretVersion: "2"}, {Text: "replaced", SecretUID: "new", SecretVersion: "2"}} {
			old := app.Password.Text
			app.Password = &next
			n.ensureRole(app)
			assert.True(t, logsIn(next.Text))
			assert.False(t, logsIn(old))
			assert.NotContains(t, fmt.Sprintf("%v %+v %#v", next, &next, next), next.Text)
		}

		n.AsAdmin("ALTER ROLE @app PASSWORD 'by hand'")
		n.ensureRole(app)
		assert.Equal(t, n.Superuser, logsIn("replaced"), "only a superuser can notice")

		app.Password = nil
		n.ensureRole(app)
		assert.False(t, logsIn("replaced") || logsIn("by hand"))
	})
}

func TestAdministratorsLoginIsRefusedBeforeAnyConnection(t *testing.T) {
	n := newTenant(t, pgtest.New(t, 15, false))
	n.failsWith(catalog.ReservedName, n.Admin)(n.tryDatabase(catalog.Database{Name: "db", Owner: n.Admin, Adopt: true, Privileged: true}))
	n.failsWith(catalog.ReservedName, n.Admin)(n.tryRole(catalog.Role{Name: n.Admin, Adopt: true, Privileged: true}))
	assert.Zero(t, n.wire.MostOpen())
}

func TestValidationNamesTheCause(t *testing.T) {
	type (
		database = catalog.Database
		role     = catalog.Role
	)
	reserved := catalog.Reserved{Administrator: "boss", MaintenanceDatabase: "home"}
	for _, c := range []struct {
		spec    interface{ Validate(catalog.Reserved) error }
		reason  catalog.Reason
		mention string
	}{
		{database{}, catalog.InvalidName, "empty"},
		{database{Name: "a\nb"}, catalog.InvalidName, "control character"},
		{database{Name: strings.Repeat("x", 57)}, catalog.InvalidName, "_reader"},
		{database{Name: "a", Schemas: []string{strings.Repeat("é", 32)}}, catalog.InvalidName, "64 bytes"},
		{database{Name: "template1"}, catalog.ReservedName, "template1"},
		{database{Name: "home"}, catalog.ReservedName, "home"},
		{database{Name: "pg"}, catalog.ReservedName, "pg_reader"},
		{database{Name: "a", Owner: "a_writer"}, catalog.ReservedName, "a_writer"},
		{database{Name: "a", Extensions: []catalog.Extension{{Name: "e", Schema: "pg_catalog"}}}, catalog.ReservedName, "pg_catalog"},
		{database{Name: "a", Adopt: true}, catalog.NotPrivileged, "adopt"},
		{role{Name: "a\x00"}, catalog.InvalidName, "control character"},
		{role{Name: "\xff"}, catalog.InvalidName, "UTF-8"},
		{role{Name: "public"}, catalog.ReservedName, "public"},
		{role{Name: "pgsteady_replication"}, catalog.ReservedName, "pgsteady_replication"},
		{role{Name: "a", MemberOf: []string{"boss"}, Privileged: true}, catalog.ReservedName, "boss"},
		{role{Name: "a", Access: []catalog.Access{{Database: "d", Level: "All"}}}, catalog.InvalidSpec, "All"},
		{role{Name: "a", Attributes: []catalog.Attribute{"login; --"}, Privileged: true}, catalog.InvalidSpec, "login; --"},
		{role{Name: "a", Parameters: map[string]string{"work\nmem": "1"}}, catalog.InvalidName, "control character"},
		{role{Name: "a", Parameters: map[string]string{"jit": "on", "JIT": "off"}}, catalog.InvalidSpec, "twice"},
		{role{Name: "a", Password: &catalog.Password{}}, catalog.InvalidSpec, "password"},
		{role{Name: "a", Adopt: true}, catalog.NotPrivileged, "adopt"},
		{role{Name: "a", Attributes: []catalog.Attribute{catalog.CreateDB}}, catalog.NotPrivileged, "attributes"},
		{role{Name: "a", MemberOf: []string{"pg_monitor"}}, catalog.NotPrivileged, "memberOf"},
	} {
		var failure *catalog.Error
		require.ErrorAs(t, c.spec.Validate(reserved), &failure, "%+v", c.spec)
		assert.Equal(t, c.reason, failure.Reason, failure.Message)
		assert.Contains(t, failure.Message, c.mention)
		assert.False(t, failure.Waiting())
	}
}
