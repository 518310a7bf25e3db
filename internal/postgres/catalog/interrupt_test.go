package catalog_test

import (
	"errors"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/pgsteady/pgsteady/internal/postgres/catalog"
	"github.com/pgsteady/pgsteady/internal/testing/pgtest"
)

// atEveryStop runs work once for each command that it sends, dying just before that command, and
// once to the end. It then runs work again, and returns the end state, which must always be the same.
func atEveryStop(t *testing.T, e *pgtest.Env, prepare func(tenant), work func(tenant) error, state func(tenant) []string) []string {
	var want []string
	for stop := 1; ; stop++ {
		n := newTenant(t, e.Fresh())
		prepare(n)
		dying := n.through(&pgtest.Wire{CutAt: stop})
		err := work(dying)
		dying.server.Close()
		if !dying.wire.WasCut() {
			require.NoError(t, err)
		}

		require.NoError(t, work(n), "after %q", dying.wire.Commands())
		n.server.Close()
		got := state(n)
		if stop == 1 {
			want = got
		}
		require.Equal(t, want, got, "after %q", dying.wire.Commands())
		if !dying.wire.WasCut() {
			require.Greater(t, stop, 3, "the wire saw too few commands")
			return want
		}
	}
}

func create(n tenant) error {
	db, app := n.application()
	_, databaseErr := n.tryDatabase(db)
	_, roleErr := n.tryRole(app)
	return errors.Join(databaseErr, roleErr)
}

func createInUse(n tenant) {
	require.NoError(n.t, create(n))
	n.Login("@app", "@db").Exec("SET ROLE NONE", "CREATE TABLE personal ()")
}

func TestStoppedCreateReachesTheSameState(t *testing.T) {
	pgtest.Some(t, func(t *testing.T, e *pgtest.Env) {
		assert.NotEmpty(t, atEveryStop(t, e, func(tenant) {}, create, tenant.state))
	})
}

func TestStoppedLoweringReachesTheSameState(t *testing.T) {
	pgtest.Some(t, func(t *testing.T, e *pgtest.Env) {
		lower := func(n tenant) error {
			_, err := n.tryRole(n.login("@app", catalog.Read, "@db"))
			return err
		}
		state := func(n tenant) []string {
			require.Empty(t, n.Query("postgres", "SELECT pid::text FROM pg_stat_activity WHERE usename = '@app'"))
			return n.state()
		}
		assert.NotEmpty(t, atEveryStop(t, e, createInUse, lower, state))
	})
}

func TestStoppedRoleDropReachesTheSameState(t *testing.T) {
	pgtest.Some(t, func(t *testing.T, e *pgtest.Env) {
		drop := func(n tenant) error {
			_, err := n.dropRole("@app")
			return err
		}
		state := func(n tenant) []string {
			require.NotContains(t, n.Existing(), "role @app")
			require.Equal(t, []string{"@db_owner"}, n.Query("@db", "SELECT tableowner FROM pg_tables WHERE tablename = 'personal'"))
			return n.state()
		}
		assert.NotEmpty(t, atEveryStop(t, e, createInUse, drop, state))
	})
}

func TestStoppedDatabaseDropLeavesNothingOfIt(t *testing.T) {
	pgtest.Some(t, func(t *testing.T, e *pgtest.Env) {
		drop := func(n tenant) error {
			_, err := n.dropDatabase("@db")
			return err
		}
		assert.Equal(t, []string{"role @app"}, atEveryStop(t, e, createInUse, drop, tenant.Existing))
	})
}

func TestCreateStoppedAnywhereCanBeDropped(t *testing.T) {
	pgtest.Some(t, func(t *testing.T, e *pgtest.Env) {
		for stop, cut := 1, true; cut; stop++ {
			n := newTenant(t, e.Fresh())
			dying := n.through(&pgtest.Wire{CutAt: stop})
			_, err := dying.tryDatabase(n.database("@db"))
			dying.server.Close()
			cut = err != nil
			require.Equal(t, cut, dying.wire.WasCut(), err)

			n.succeeds(n.dropDatabase("@db"))
			require.Empty(t, n.Existing())
		}
	})
}

func TestStoppedAdoptionReachesTheSameState(t *testing.T) {
	pgtest.Some(t, func(t *testing.T, e *pgtest.Env) {
		byHand := func(n tenant) {
			n.AsAdmin("CREATE ROLE @app" + withLogin)
			n.Exec("postgres", "CREATE DATABASE @db OWNER @app")
			n.Login("@app", "@db").Exec("CREATE TABLE t (id serial)").Close()
		}
		adopt := func(n tenant) error {
			_, err := n.tryDatabase(catalog.Database{Name: n.Name("@db"), Adopt: true, Privileged: true})
			return err
		}
		state := func(n tenant) []string {
			n.Login("@app", "@db").Exec("INSERT INTO t DEFAULT VALUES").Close()
			return n.state()
		}
		assert.NotEmpty(t, atEveryStop(t, e, byHand, adopt, state))
	})
}
