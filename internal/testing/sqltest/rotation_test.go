package sqltest

import (
	"errors"
	"fmt"
	"testing"

	"github.com/stretchr/testify/require"

	v1 "github.com/pgsteady/pgsteady/api/v1"
	"github.com/pgsteady/pgsteady/internal/testing/kubetest"
)

func (w *world) askForRotation(role manifest, id, grace string) {
	w.patch(role, fmt.Sprintf(`metadata: {annotations: {pgsteady.io/rotate: '{"id": %q, "grace": %q}'}}`, id, grace))
}

// awaitRotation requires the first Secret with another password to log in at once.
func (w *world) awaitRotation(before map[string]string) (keys map[string]string) {
	w.T.Helper()
	w.awaitLive(w.secret("app"), "to change", func(manifest) bool {
		keys = w.keys("app")
		return keys["password"] != before["password"]
	})
	_, err := w.psql(keys["uri"], "SELECT")
	require.NoError(w.T, err)
	return keys
}

func (w *world) awaitWrongPassword(uri string) {
	w.T.Helper()
	w.Await("the password to fail", func() error {
		if _, err := w.psql(uri, "SELECT"); err == nil {
			return errors.New("it works")
		}
		return nil
	})
	w.requireWrongPassword(uri)
}

func TestTwoLoginsTakeTurnsAndActAsOneRole(t *testing.T) {
	onBoth(t, func(t *testing.T, w *world) {
		w.start()
		database, role := w.database("shop", "schemas: [drafts]", "writersCreate: true"),
			w.role("app", `access: [{database: "@shop", level: Write}]`, "parameters: {work_mem: 5MB}")
		w.establish(database, role)
		first := w.keys("app")

		// The operator dies after the server has a password that nobody has seen.
		fault := w.operator.Faults.Fail("patch secrets app")
		w.askForRotation(role, "one", "1h")
		w.AwaitHit(fault)
		w.operator.Stop()
		fault.Heal()
		require.Equal(t, first, w.keys("app"))
		w.operator.Start()
		second := w.awaitRotation(first)
		require.Equal(t, w.pg.Name("@app_alt"), second["username"])
		require.Equal(t, w.pg.Name("@app|5MB"), w.run("app",
			"CREATE TABLE drafts.t (); SELECT tableowner, current_setting('work_mem') FROM pg_tables WHERE tablename = 't'"))
		kubetest.AwaitObject(w.Space, "app", "to tell of the grace", func(r *v1.PostgresRole) bool {
			return r.Status.Rotation != nil && r.Status.Rotation.Request == "one" && r.Status.Rotation.PreviousUntil != nil
		})

		// A rotation that needs the former login waits for it, and one without a grace ends it.
		w.askForRotation(role, "two", "1s")
		w.establish(w.role("app", `access: [{database: "@shop", level: Write}]`))
		require.Equal(t, second, w.keys("app"))
		_, err := w.psql(first["uri"], "TABLE drafts.t")
		require.NoError(t, err)
		w.askForRotation(role, "three", "0s")
		third := w.awaitPassword("app", isNot(second["password"]))
		require.Equal(t, second["username"], third["username"])
		w.awaitWrongPassword(first["uri"])
		w.requireWrongPassword(second["uri"])

		w.apply(w.role("app", `access: [{database: "@shop", level: Write}]`, "password: {rotation: {every: 1h, grace: 1s}}"))
		w.askForRotation(role, "four", "")
		fourth := w.awaitRotation(third)
		require.Equal(t, first["username"], fourth["username"])
		w.awaitWrongPassword(third["uri"])
		w.requireUntold(role, second["password"], third["password"], fourth["password"])
		for _, event := range w.events() {
			require.NotContains(t, []string{"Lost", "Repaired"}, event.Reason, event.Note)
		}

		w.delete(role)
		w.awaitGone(role)
		require.Equal(t, shopAlone, w.pg.Existing())
		require.Equal(t, []string{"t"}, w.pg.Query("@shop", "SELECT tablename::text FROM pg_tables WHERE schemaname = 'drafts'"))
	})
}

func TestAScheduleRotatesAndATakenNameStopsThat(t *testing.T) {
	w := anyWorld(t)
	w.start()
	w.pg.AsAdmin("CREATE ROLE @app_alt")
	w.establish(w.role("app"))
	first, role := w.keys("app"), w.role("app", "password: {rotation: {every: 1s, grace: 1h}}")
	w.apply(role)
	w.awaitRefusal(role, "NameConflict", "@app_alt")
	require.Equal(t, first, w.keys("app"))

	w.pg.AsAdmin("DROP ROLE @app_alt")
	second := w.awaitRotation(first)

	// Deleting the Secret is for a password that has leaked.
	w.apply(w.role("app"))
	w.await(role, "Ready")
	w.delete(w.secret("app"))
	require.Equal(t, first["username"], w.awaitPassword("app", isNot(second["password"]))["username"])
	w.awaitWrongPassword(second["uri"])
	w.requireWrongPassword(first["uri"])
}
