package sqltest

import (
	"fmt"
	"os"
	"testing"

	"github.com/stretchr/testify/require"

	v1 "github.com/pgsteady/pgsteady/api/v1"
	"github.com/pgsteady/pgsteady/internal/testing/kubetest"
)

const (
	schemaScript = "{configMapKeyRef: {name: schema, key: schema.sql}}"
	seedScript   = "{secretKeyRef: {name: seed, key: seed.sql}}"
)

func (w *world) schema(text string) manifest {
	configMap := w.parse("{apiVersion: v1, kind: ConfigMap, metadata: {name: schema}}")
	configMap.Object["data"] = map[string]any{"schema.sql": text}
	return configMap
}

func TestInitRunsOnceThoughTheOperatorDiesInTheMiddle(t *testing.T) {
	onOne(t, func(t *testing.T, w *world) {
		w.start()
		shop, app := w.database("shop", "init: ["+schemaScript+"]"), w.role("app", `access: [{database: "@shop", level: Read}]`)
		w.apply(shop, app)
		w.await(shop, v1.ReasonWaitingForScript, "schema.sql of ConfigMap schema")
		gate := w.pg.Login("postgres", "@shop").Exec("SELECT pg_advisory_lock(7)")
		schema := w.schema("CREATE TABLE IF NOT EXISTS runs (step int); INSERT INTO runs VALUES (1); SELECT pg_advisory_xact_lock(7); INSERT INTO runs VALUES (2)")
		w.apply(schema)
		w.pg.Await(`SELECT EXISTS (SELECT FROM pg_stat_activity WHERE datname = '@shop' AND wait_event = 'advisory')`)
		w.await(shop, v1.ReasonWaitingForScript, "running")
		w.await(app, "DatabaseNotReady", "init")
		require.Nil(t, w.live(w.secret("app")))

		w.operator.Stop()
		gate.Close()
		require.Empty(t, w.pg.Query("@shop", "SELECT tablename::text FROM pg_tables WHERE tablename = 'runs'"))
		w.operator.Options.SQLRecheck = oftenEnough
		w.operator.Start()
		w.await(shop, "Ready", "init has run")
		w.await(app, "Ready")
		const steps = "SELECT string_agg(step::text, ' ') FROM runs"
		w.run("app", steps)
		require.Equal(t, []string{"1 2"}, w.pg.Query("@shop", steps))

		// A new resource has no status, and needs no script.
		ran := kubetest.Get[v1.PostgresDatabase](w.Space, "shop").Status.Init.Time
		w.delete(shop, schema)
		w.awaitGone(shop)
		w.establish(w.database("shop", "init: ["+schemaScript+", "+seedScript+"]"))
		w.await(shop, "Ready", "will not: seed.sql of Secret seed")
		w.awaitWarning(shop, "InitSkipped", "seed.sql")
		require.Equal(t, ran, kubetest.Get[v1.PostgresDatabase](w.Space, "shop").Status.Init.Time)
		require.Equal(t, []string{"1 2"}, w.pg.Query("@shop", steps))

		// A repair shows that a pass has run, and that reads no script.
		w.await(app, "Ready")
		since := w.AwaitRest()
		w.pg.Exec("@shop", "REVOKE SELECT ON runs FROM @shop_reader")
		w.awaitStatement("app", steps)
		for _, request := range w.Requests(since) {
			require.NotContains(t, []string{"configmaps", "secrets"}, request.Resource, "%+v", request)
		}
		w.requireNoErrors()
	})
}

func TestASecretRunsOnlyWithConsentAndItsErrorsQuoteNothing(t *testing.T) {
	w := anyWorld(t)
	w.start()
	shop := w.database("shop", "init: ["+schemaScript+", "+seedScript+"]")
	seed := w.secret("seed", "seed.sql", "SELECT 1;\nINSERT INTO keys VALUES ('hush-hush')")
	w.apply(w.schema("CREATE TABLE keys (key int)"), seed, shop)
	w.awaitRefusal(shop, v1.ReasonInvalidSecret, "pgsteady.io/allow-databases")

	w.patch(seed, "metadata: {annotations: {pgsteady.io/allow-databases: 'other, shop'}}")
	w.awaitRefusal(shop, v1.ReasonInitFailed, "seed.sql of Secret seed, line 2: SQLSTATE 22P02")
	require.Empty(t, w.pg.Query("@shop", "SELECT tablename::text FROM pg_tables WHERE tablename = 'keys'"))

	w.apply(w.schema("CREATE TABLE keys (key text)"))
	w.await(shop, "Ready")
	require.Equal(t, []string{"hush-hush"}, w.pg.Query("@shop", "TABLE keys"))
	w.requireNoErrors()
	serverLog, err := os.ReadFile(w.pg.Server.LogPath)
	require.NoError(t, err)
	require.NotContains(t, fmt.Sprint(w.live(shop), w.events(), w.operator.Logs(), string(serverLog)), "hush")
}
