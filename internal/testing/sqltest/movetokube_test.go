package sqltest

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/pgsteady/pgsteady/internal/testing/kubetest"
)

func TestMovetokubesResourcesGiveTheirRolesAndSecretsAndTakeThemAlong(t *testing.T) {
	onBoth(t, func(t *testing.T, w *world) {
		w.serve()
		owner := w.theirUser("app", "OWNER", `labels: {team: sales}`, `annotations: {note: kept}`,
			`secretTemplate: {PORT: fixed, password: "{{.Password}}", URL: 'pg://{{.Host}}/{{.Role}}?{{"a=b" | mergeUriArgs}}'}`)
		postgres, writer, reader := w.theirPostgres("dropOnDelete: true"), w.theirUser("job", "WRITE"), w.theirUser("report", "READ")
		w.apply(owner, writer, reader)
		w.awaitWarning(owner, "DatabaseNotFound", "Postgres shop")
		w.apply(postgres)
		w.awaitServed(postgres, owner, writer, reader)

		keys, address := w.keys("db-job"), fmt.Sprint(w.pg.Server.Host, ":", w.pg.Server.Port)
		login, password, database := keys["ROLE"], keys["PASSWORD"], w.pg.Name("@shop")
		require.Regexp(t, w.pg.Name("^@job-[0-9a-f]{6}$"), login)
		require.Equal(t, map[string]string{
			"ROLE": login, "LOGIN": login, "PASSWORD": password, "DATABASE_NAME": database, "URI_ARGS": "",
			"HOST": address, "HOSTNAME": w.pg.Server.Host, "PORT": fmt.Sprint(w.pg.Server.Port),
			"POSTGRES_URL":        fmt.Sprintf("postgresql://%s:%s@%s/%s", login, password, address, database),
			"POSTGRES_JDBC_URL":   fmt.Sprintf("jdbc:postgresql://%s/%s", address, database),
			"POSTGRES_DOTNET_URL": fmt.Sprintf("User ID=%s;Password=%s;Host=%s;Port=%d;Database=%s;", login, password, w.pg.Server.Host, w.pg.Server.Port, database),
		}, keys)
		keys, secret := w.keys("db-app"), w.live(w.secret("db-app"))
		require.Equal(t, []string{"fixed", keys["PASSWORD"], "pg://" + address + "/" + keys["ROLE"] + "?a=b"}, []string{keys["PORT"], keys["password"], keys["URL"]})
		require.Subset(t, secret.GetLabels(), map[string]string{"app": "app", "team": "sales"})
		require.Equal(t, "kept", secret.GetAnnotations()["note"])
		require.YAMLEq(t, w.pg.Name(userStatus(login, "@shop-writer")), w.theirStatus(writer))
		require.YAMLEq(t, w.pg.Name(postgresStatus), w.theirStatus(postgres))

		require.Equal(t, w.pg.Name("@shop-group"), w.mustAs(owner, "CREATE TABLE sales.orders (id serial); SELECT current_user"))
		require.Equal(t, w.pg.Name("@shop-writer"), w.mustAs(writer, "INSERT INTO sales.orders DEFAULT VALUES; CREATE TABLE sales.batch (); SELECT current_user"))
		require.Equal(t, w.pg.Name("@shop-reader|1|1"), w.mustAs(reader, "SELECT current_user, id, similarity('a', 'a') FROM sales.orders"))
		_, err := w.as(reader, "DELETE FROM sales.orders")
		require.ErrorContains(t, err, "permission denied")
		_, err = w.as(writer, "DROP TABLE sales.orders")
		require.ErrorContains(t, err, "must be owner")

		w.patch(writer, "spec: {privileges: READ}")
		w.awaitLive(writer, "to be a reader", func(manifest) bool { return w.mentions(w.theirStatus(writer), []string{"@shop-reader"}) })
		require.Equal(t, w.pg.Name("@shop-reader"), w.mustAs(writer, "SELECT current_user"))

		w.cascade(metav1.DeletePropagationForeground, postgres)
		w.awaitGone(postgres, owner, writer, reader)
		require.Empty(t, w.pg.Existing())
		require.Empty(t, w.made())
		w.requireNoErrors()
	})
}

func TestAServedDatabaseOutlivesItsResourceButALoginDoesNot(t *testing.T) {
	onOne(t, func(t *testing.T, w *world) {
		w.serve()
		postgres, user, elsewhere := w.theirPostgres(`masterRole: "@masters"`), w.theirUser("app", "OWNER"), w.theirs("Postgres", "other", `database: "@other"`)
		elsewhere.SetAnnotations(map[string]string{"postgres.db.movetokube.com/instance": "another"})
		w.apply(elsewhere, postgres, user)
		w.awaitServed(postgres, user)
		w.mustAs(user, "CREATE TABLE orders AS SELECT 7 AS id")

		// A status that is ours is no reason to adopt, which this tenant may not.
		w.delete(w.translationOf(postgres))
		w.awaitServed(postgres)

		w.delete(postgres)
		w.awaitGone(postgres, user, w.translationOf(postgres), w.translationOf(user))
		require.Equal(t, []string{"database @shop", "role @masters", "role @shop-reader", "role @shop-writer"}, w.pg.Existing())
		w.apply(postgres, user)
		w.awaitServed(postgres, user)
		require.Equal(t, "7", w.mustAs(user, "SELECT id FROM orders"))
		require.NotContains(t, w.live(elsewhere).Object, "status")
		require.Nil(t, w.live(w.translationOf(elsewhere)))
	})
}

func TestWhatMovetokubeLeftIsAdoptedWhileClientsLogIn(t *testing.T) {
	onBoth(t, func(t *testing.T, w *world) {
		left := w.leaveAsMovetokube("dropOnDelete: true")
		secrets, status := w.secretsOf(left), w.theirStatus(left.writer)
		finish := w.keepLoggingIn(left)

		w.serve(privileged)
		w.awaitServed(left.all()...)
		w.awaitWarning(left.owner, "KeysKept", "values of URI_ARGS,")
		// From here on, the tenant needs no privilege.
		w.establish(w.server())
		w.operator.Stop()
		restarted := time.Now()
		w.operator.Start()
		probe := w.theirs("Postgres", "probe", `database: "@probe"`, "dropOnDelete: true")
		w.apply(probe)
		w.awaitServed(append(left.all(), probe)...)
		finish()

		require.Empty(t, slices.DeleteFunc(w.Writes(restarted), func(write string) bool { return w.mentions(write, []string{"probe"}) }))
		require.Equal(t, secrets, w.secretsOf(left))
		require.Equal(t, status, w.theirStatus(left.writer))
		for _, resource := range left.all() {
			require.Empty(t, w.live(resource).GetFinalizers())
		}

		w.patch(w.secret("db-app"), "metadata: {annotations: {pgsteady.io/kept-keys: null}}")
		w.awaitLive(w.secret("db-app"), "to follow the settings", func(manifest) bool { return w.keys("db-app")["URI_ARGS"] == "" })
		w.delete(probe, left.reader)
		w.awaitGone(w.translationOf(probe), w.translationOf(left.reader), w.secret("db-report"))
		require.NotContains(t, w.pg.Existing(), "role @report-Xy12Zq")
		w.cascade(metav1.DeletePropagationForeground, left.postgres)
		w.awaitGone(left.all()...)
		require.Empty(t, w.pg.Existing())
		require.Empty(t, w.made())
		w.requireNoErrors()
	})
}

func TestConvertedResourcesAdoptAndOutliveMovetokubes(t *testing.T) {
	onOne(t, func(t *testing.T, w *world) {
		left := w.leaveAsMovetokube("dropOnDelete: true")
		secrets := w.secretsOf(left)
		finish := w.keepLoggingIn(left)
		w.apply(w.adminSecret(), w.server(privileged))
		w.operator.Start()
		w.establish(w.convert(left.all()...)...)

		// Even an operator that serves the old resources leaves alone what the converted ones have.
		w.operator.Stop()
		w.serve(privileged)
		w.delete(left.postgres)
		w.awaitGone(left.all()...)
		finish()
		require.Equal(t, secrets, w.secretsOf(left))
		require.Empty(t, w.live(w.secret("db-app")).GetOwnerReferences())
		require.Equal(t, allOfTheirs, w.pg.Existing())
	})
}

func TestAResourceThatWasDeletedBeforeItsAdoptionIsFinishedOff(t *testing.T) {
	onBoth(t, func(t *testing.T, w *world) {
		left := w.leaveAsMovetokube("dropOnDelete: true")
		w.cascade(metav1.DeletePropagationForeground, left.postgres)
		w.awaitGone(w.secret("db-app"))
		w.serve()
		w.awaitWarning(left.postgres, "NotPrivileged", theirFinalizer)
		require.Equal(t, allOfTheirs, w.pg.Existing())

		w.apply(w.server(privileged))
		w.awaitGone(left.all()...)
		require.Empty(t, w.pg.Existing())
		w.requireNoErrors()
	})
}

func TestAResourceThatIsDeletedDuringItsAdoptionIsFinishedOff(t *testing.T) {
	onOne(t, func(t *testing.T, w *world) {
		left := w.leaveAsMovetokube()
		// One has had its Secret taken over, and another cannot have that.
		held := w.operator.Faults.Fail("patch configmaps app.postgresrole")
		w.delete(w.secret("db-job"))
		w.serve(privileged)
		w.AwaitHit(held)
		w.await(w.translationOf(left.writer), "WaitingForSecret", "db-job", "PASSWORD")
		w.pg.Login("@job-Xy12Zq", "@shop").Close()

		w.delete(left.postgres)
		w.awaitGone(append(left.all(), w.translationOf(left.reader), w.secret("db-app"))...)
		require.Equal(t, append([]string{"database @shop"}, theirGroups...), w.pg.Existing())
	})
}

func TestAForgedStatusTakesNobodysLogin(t *testing.T) {
	onOne(t, func(t *testing.T, w *world) {
		thief := w.neighbour()
		left := w.leaveAsMovetokube()
		for _, resource := range left.all() {
			w.patch(resource, "metadata: {annotations: {postgres.db.movetokube.com/instance: another}}")
		}
		postgres := thief.theirPostgres()
		thief.apply(postgres, thief.secret("db-app", "PASSWORD", "chosen-by-the-thief"))
		user := thief.withStatus(thief.theirUser("app", "OWNER"), userStatus(w.pg.Name("@app-Xy12Zq"), "@shop-group"))
		w.serve()
		thief.awaitServed(postgres)
		thief.awaitRefusal(thief.translationOf(user), "NotPrivileged", "adopt")
		w.apply(w.server(privileged))
		thief.awaitRefusal(thief.translationOf(user), "NameConflict", "is in no group")
		require.Equal(t, w.pg.Name("@shop-group"), w.mustAs(left.owner, "SELECT current_user"))
		require.Equal(t, []string{"PASSWORD"}, slices.Collect(maps.Keys(thief.keys("db-app"))))
	})
}

func TestADatabaseThatTwoResourcesSharedIsNotDroppedWithOne(t *testing.T) {
	onOne(t, func(t *testing.T, w *world) {
		other := w.neighbour()
		other.pg = w.pg
		left := w.leaveAsMovetokube("dropOnDelete: true")
		other.withStatus(other.theirPostgres(), postgresStatus)
		w.serve("tenants: [{namespaceSelector: {matchLabels: {kubernetes.io/metadata.name: " + w.Name + "}}, privileged: true}]")
		w.awaitServed(left.all()...)
		w.cascade(metav1.DeletePropagationForeground, left.postgres)
		w.awaitGone(left.all()...)
		require.Equal(t, append([]string{"database @shop"}, theirGroups...), w.pg.Existing())
	})
}

func TestUninstallingMovetokubesPostgresDropsNoLogin(t *testing.T) {
	t.Parallel()
	w := newWorld(t, kubetest.PrivateControlPlane(t), targets[0].administrator(t))
	left := w.leaveAsMovetokube("dropOnDelete: true")
	w.serve(privileged)
	w.awaitServed(left.all()...)
	// A finalizer holds the CRD, as the garbage collector may lose track of a kind that has gone.
	w.apply(w.theirs("Postgres", "last", `database: postgres`))
	w.patch(w.theirs("Postgres", "last"), "metadata: {finalizers: [example.com/slow]}")
	w.Kubectl("delete", "crd", "postgres.db.movetokube.com", "--wait=false")
	w.awaitGone(left.owner, w.translationOf(left.owner), w.translationOf(left.postgres))
	require.Equal(t, allOfTheirs, w.pg.Existing())
	w.mustAs(left.owner, "TABLE sales.orders")
}

func TestTurningOffDropOnDeleteHoldsEvenIfTheRestIsRefused(t *testing.T) {
	onOne(t, func(t *testing.T, w *world) {
		w.serve()
		postgres := w.theirPostgres("dropOnDelete: true")
		w.apply(postgres)
		w.awaitServed(postgres)
		w.patch(postgres, `spec: {database: renamed, dropOnDelete: false}`)
		w.awaitWarning(postgres, "RequestRefused", "cannot change")
		w.delete(postgres)
		w.awaitGone(postgres, w.translationOf(postgres))
		require.Contains(t, w.pg.Existing(), "database @shop")
	})
}

func TestWhatTheStatusNamesIsNotMadeAnewOnAnotherServer(t *testing.T) {
	onOne(t, func(t *testing.T, w *world) {
		postgres := w.withStatus(w.theirPostgres(), postgresStatus)
		user := w.withStatus(w.theirUser("app", "OWNER"), userStatus(w.pg.Name("@app-Xy12Zq"), "@shop-group"))
		w.apply(w.secret("db-app", "PASSWORD", "for-the-right-server"))
		w.serve(privileged)
		w.await(w.translationOf(postgres), "DatabaseNotReady", "check the server")
		w.awaitLive(w.translationOf(user), "to wait", func(live manifest) bool {
			return slices.Contains([]string{"DatabaseNotReady", "RoleNotFound"}, w.condition(live, "Ready").Reason)
		})
		require.Empty(t, w.pg.Existing())
		require.Empty(t, w.live(w.secret("db-app")).GetLabels())
	})
}

func TestAnAdoptedSecretGainsNoKeyAndFollowsANewPassword(t *testing.T) {
	onOne(t, func(t *testing.T, w *world) {
		left := w.leaveAsMovetokube()
		url := w.keys("db-app")["POSTGRES_URL"]
		w.patch(w.secret("db-app"), "{data: {PORT: null}, stringData: {POSTGRES_URL: '"+url+"?sslmode=disable'}}")
		another := w.live(w.secret("db-job"))
		another.SetOwnerReferences(w.controlledBy(left.reader))
		require.NoError(t, w.Client.Update(t.Context(), another))
		before := w.keys("db-app")
		w.serve(privileged)
		w.awaitServed(left.owner)
		require.Equal(t, before, w.keys("db-app"))
		w.await(w.translationOf(left.writer), "NameConflict", "belongs to PostgresUser report")

		w.patch(w.secret("db-app"), "stringData: {PASSWORD: chosen}")
		w.Await("the URL to have the new password", func() error {
			if w.keys("db-app")["POSTGRES_URL"] == before["POSTGRES_URL"] {
				return errors.New("it has the old one")
			}
			_, err := w.as(left.owner, "SELECT")
			return err
		})
		require.NotContains(t, w.keys("db-app"), "PORT")
	})
}
