//go:build linux

package member

import (
	"testing"

	"github.com/stretchr/testify/require"
)

func (s *server) setUpLogins(password string) error {
	return SetUpLogins(s.Context(), s.address("postgres", "postgres"), Passwords{Own: password})
}

func TestLoginsFollowTheSecret(t *testing.T) {
	eachVersion(t, func(f fixture) {
		primary := f.start(f.newDatabase(), "--log_statement=all", "--log_min_duration_statement=0")
		const password = `it's "$1" \ pässword`
		require.NoError(f, primary.setUpLogins("first"))
		require.NoError(f, primary.setUpLogins(password))

		f.run("the password logs in, and reaches no log", func(f fixture) {
			require.NoError(f, primary.logIn("postgres", "template1", password))
			require.ErrorContains(f, primary.logIn("postgres", "template1", "first"), "28P01")
			require.NotContains(f, primary.log(), "pässword")
			require.NotContains(f, primary.log(), "SCRAM-SHA-256$")
		})

		f.run("nothing is written when nothing differs", func(f fixture) {
			const nextTransaction = "SELECT pg_snapshot_xmax(pg_current_snapshot())"
			before := primary.sql(nextTransaction)
			require.NoError(f, primary.setUpLogins(password))
			require.Equal(f, before, primary.sql(nextTransaction))
		})

		f.run("changes by hand are undone", func(f fixture) {
			primary.sql("ALTER ROLE postgres PASSWORD 'edited'; DROP OWNED BY pgsteady CASCADE; DROP ROLE pgsteady;" +
				"ALTER ROLE pgsteady_replication NOLOGIN NOREPLICATION; ALTER ROLE pgsteady_monitor SUPERUSER")
			require.NoError(f, primary.setUpLogins(password))
			require.NoError(f, primary.logIn("postgres", "template1", password))
			require.Equal(f, "pgsteady t f, pgsteady_monitor f f, pgsteady_pooler f f, pgsteady_replication f t", primary.sql(`
				SELECT string_agg(concat_ws(' ', rolname, rolsuper, rolreplication), ', ' ORDER BY rolname)
				FROM pg_authid WHERE rolname LIKE 'pgsteady%' AND rolcanlogin AND rolpassword IS NULL`))
		})

		f.run("the pooler learns only of logins that may use it", func(f fixture) {
			primary.sql(`CREATE ROLE plain LOGIN PASSWORD 'p'; CREATE ROLE lasting LOGIN PASSWORD 'p' VALID UNTIL 'infinity';
				CREATE ROLE expired LOGIN PASSWORD 'p' VALID UNTIL 'yesterday'; CREATE ROLE bare LOGIN; CREATE ROLE locked PASSWORD 'p'`)
			require.Equal(f, "lasting plain", primary.sql(`SELECT string_agg(name, ' ' ORDER BY name) FROM pg_roles, pgsteady.pooler_login(rolname)`))
			require.Equal(f, "pgsteady pgsteady_pooler postgres", primary.sql(`SELECT string_agg(rolname, ' ' ORDER BY rolname) FROM pg_roles
				WHERE has_function_privilege(oid, 'pgsteady.pooler_login(text)', 'EXECUTE')`))
		})

		f.run("a replica leaves changes to the primary", func(f fixture) {
			replica := f.startReplicaOf(primary)
			require.NoError(f, replica.setUpLogins(password))
			require.ErrorIs(f, replica.setUpLogins("newer"), errReplica)
		})

		f.run("the user's settings do not get in the way", func(f fixture) {
			primary.shutDown()
			strict := f.start(primary.data, "--default_transaction_read_only=on", "--synchronous_standby_names=absent",
				"--standard_conforming_strings=off", "--password_encryption=md5", "--search_path=nowhere")
			require.NoError(f, strict.setUpLogins("newer"))
			require.NoError(f, strict.logIn("postgres", "template1", "newer"))
		})
	})
}
