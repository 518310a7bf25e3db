package sqltest

import (
	"encoding/base64"
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"

	"github.com/pgsteady/pgsteady/internal/testing/kubetest"
)

// requireUntold looks for passwords wherever people without a right to Secrets can read.
func (w *world) requireUntold(resource manifest, passwords ...string) {
	w.T.Helper()
	serverLog, err := os.ReadFile(w.pg.Server.LogPath)
	require.NoError(w.T, err)
	for place, text := range map[string]string{
		"the operator's log": strings.Join(w.operator.Logs(), "\n"),
		"an Event":           fmt.Sprint(w.events()),
		"the resource":       fmt.Sprint(w.live(resource).Object),
		"the server's log":   string(serverLog),
	} {
		require.NotEmpty(w.T, text, place)
		for _, password := range passwords {
			for _, form := range []string{password, base64.StdEncoding.EncodeToString([]byte(password))} {
				require.False(w.T, strings.Contains(text, form), "%s has the password %s", place, password)
			}
		}
	}
}

func TestAGeneratedPasswordLastsUntilItsSecretIsDeleted(t *testing.T) {
	onBoth(t, func(t *testing.T, w *world) {
		w.start()
		_, role := w.shop(retained)
		first := w.keys("app")
		require.GreaterOrEqual(t, len(first["password"]), 26)
		address := fmt.Sprintf("%s:%d/%s?sslmode=disable", w.pg.Server.Host, w.pg.Server.Port, w.pg.Name("@shop"))
		require.Equal(t, map[string]string{
			"username": w.pg.Name("@app"), "password": first["password"], "dbname": w.pg.Name("@shop"),
			"host": w.pg.Server.Host, "port": fmt.Sprint(w.pg.Server.Port), "ca.crt": "",
			"uri":      "postgresql://" + w.pg.Name("@app:") + first["password"] + "@" + address,
			"jdbc-uri": "jdbc:postgresql://" + address + w.pg.Name("&user=@app&password=") + first["password"],
		}, first)

		w.operator.Restart()
		w.establish(w.role("app", ownsShop, "connectionLimit: 5"))
		require.Equal(t, first, w.keys("app"))

		w.delete(w.secret("app"))
		second := w.awaitPassword("app", isNot(first["password"]))
		w.requireWrongPassword(first["uri"])

		w.patch(w.secret("app"), "stringData: {password: typed-by-hand}")
		w.awaitPassword("app", is("typed-by-hand"))
		w.requireUntold(role, first["password"], second["password"], "typed-by-hand")
		w.requireNoErrors()
	})
}

func TestAPasswordIsGeneratedOnceThoughTheCacheLacksItsSecret(t *testing.T) {
	w := anyWorld(t)
	w.start()
	w.establish(w.role("first"))
	cache := w.operator.Faults.Stall("watch secrets")
	looking := w.operator.Faults.Stall("get secrets app")
	w.apply(w.role("app"))
	w.awaitExisting("role @app", "role @first")
	created := w.live(w.secret("app"))
	w.apply(w.role("app", "connectionLimit: 5"))
	w.AwaitHit(looking)
	looking.Heal()
	cache.Heal()
	w.await(w.role("app"), "Ready")
	require.Equal(t, created, w.live(w.secret("app")))
	w.run("app", "SELECT")
}

func TestTheUsersPasswordIsFollowed(t *testing.T) {
	onBoth(t, func(t *testing.T, w *world) {
		w.start()
		role := w.role("app", ourChoice, ownsShop)
		w.apply(w.secret("chosen", "password", "first-of-mine"))
		w.establish(w.database("shop"), role)
		first := w.awaitPassword("app", is("first-of-mine"))
		w.apply(w.secret("chosen", "password", "second-of-mine"))
		w.awaitPassword("app", is("second-of-mine"))
		w.requireWrongPassword(first["uri"])

		w.delete(w.secret("chosen"))
		w.await(role, "WaitingForSecret", "chosen")
		w.apply(w.role("app", ourChoice, `access: [{database: "@shop", level: Read}]`))
		w.await(role, "WaitingForSecret", "chosen")
		_, err := w.psql(w.keys("app")["uri"], "CREATE TABLE orders ()")
		require.ErrorContains(t, err, "permission denied", "the last password stays, and a revocation does not wait")

		for password, cause := range map[string]string{"with-a-\x00-inside": "NUL", strings.Repeat("long", 257): "1024 bytes"} {
			w.apply(w.secret("chosen", "password", password))
			w.awaitRefusal(role, "InvalidSecret", cause)
		}
		w.requireUntold(role, "first-of-mine", "second-of-mine", "with-a-", "longlong")
		w.delete(role)
		w.awaitGone(role)
		require.NotNil(t, w.live(w.secret("chosen")), "the user's Secret is not ours to delete")
		w.requireNoErrors()
	})
}

// An administrator who is no superuser cannot read verifiers, so nothing else would ever notice.
func TestAPasswordThatReachedOnlyTheSecretBeforeACrashIsSetAfterIt(t *testing.T) {
	onOne(t, func(t *testing.T, w *world) {
		w.start()
		role := w.role("app", ourChoice)
		w.apply(w.secret("chosen", "password", "before"))
		w.establish(role)
		locker := w.pg.Login("postgres", "postgres").Exec("BEGIN", "ALTER ROLE @app CONNECTION LIMIT 1", "COMMENT ON ROLE @app IS NULL")
		status := w.operator.Faults.Fail("patch postgresroles/status app")
		w.apply(w.secret("chosen", "password", "after"))
		w.AwaitHit(status)
		w.operator.Stop()
		require.Equal(t, "after", w.keys("app")["password"])
		w.pg.Exec("postgres", "SELECT pg_terminate_backend(pid, 60000) FROM pg_stat_activity WHERE usename = '"+w.pg.Admin+"'")
		locker.Exec("ROLLBACK")
		status.Heal()
		w.operator.Start()
		w.awaitPassword("app", is("after"))
	})
}

func TestTheSecretFollowsItsDescription(t *testing.T) {
	w := anyWorld(t)
	w.start()
	w.establish(w.role("app", "secret: {labels: {team: shop}, annotations: {reload: 'true'}, templates: {WHO: '{{.Username}}'}}"))
	secret := kubetest.Get[corev1.Secret](w.Space, "app")
	require.Equal(t, "shop", secret.Labels["team"])
	require.Equal(t, "true", secret.Annotations["reload"])
	require.Equal(t, w.pg.Name("@app"), string(secret.Data["WHO"]))
	require.Empty(t, secret.OwnerReferences)

	w.establish(w.role("app"))
	plain := kubetest.Get[corev1.Secret](w.Space, "app")
	require.NotContains(t, plain.Labels, "team")
	require.NotContains(t, plain.Annotations, "reload")
	require.NotContains(t, plain.Data, "WHO")

	w.apply(w.secret("taken", "password", "somebody's"))
	clashing := w.role("app", "secret: {name: taken}")
	w.apply(clashing)
	w.awaitRefusal(clashing, "NameConflict", "Secret taken")
	require.Equal(t, map[string]string{"password": "somebody's"}, w.keys("taken"))
	w.run("app", "SELECT")

	w.establish(w.role("app", "secret: {name: renamed}"))
	uri := w.awaitPassword("renamed", is(string(secret.Data["password"])))["uri"]
	require.Nil(t, w.live(w.secret("app")))

	w.establish(w.role("app", "login: false"))
	w.awaitGone(w.secret("renamed"))
	w.requireWrongPassword(uri)
	w.requireNoErrors()
}

func TestAFaultyTemplateIsRefusedBeforeAnythingIsMade(t *testing.T) {
	w := anyWorld(t)
	w.start()
	role := w.role("app", ourChoice, "secret: {templates: {DSN: '{{.Password}} {{.Hostname}}'}}")
	w.apply(w.secret("chosen", "password", "never-shown"), role)
	w.awaitRefusal(role, "InvalidSpec", "spec.secret.templates.DSN", "{{.Hostname}}")
	require.Empty(t, w.made())
	require.Empty(t, w.pg.Existing())
	require.Empty(t, w.live(role).GetFinalizers())
	w.requireUntold(role, "never-shown")
}

func TestRulesThatFailOnAPasswordDoNotShowIt(t *testing.T) {
	w := anyWorld(t)
	w.operator.SetRules("package role\nobjects: ConfigMap: check: {apiVersion: \"v1\", data: text: login.password & =~\"^[A-Z]+$\"}")
	w.start()
	role := w.role("app", ourChoice)
	w.apply(w.secret("chosen", "password", "lower-case-text"), role)
	w.awaitRefusal(role, "RenderFailed", "the value of a password")
	w.requireUntold(role, "lower-case-text")
}

func TestATouchedSecretPutsBackAPasswordThatWasChangedOnTheServer(t *testing.T) {
	onOne(t, func(t *testing.T, w *world) {
		w.start()
		w.establish(w.role("app"))
		before := w.keys("app")
		w.pg.Exec("postgres", "ALTER ROLE @app PASSWORD NULL")
		w.patch(w.secret("app"), "metadata: {annotations: {send: again}}")
		w.awaitPassword("app", is(before["password"]))
	})
}
