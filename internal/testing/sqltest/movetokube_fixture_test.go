package sqltest

import (
	"context"
	"fmt"
	"sync"
	"sync/atomic"

	"github.com/jackc/pgx/v5"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	v1 "github.com/pgsteady/pgsteady/api/v1"
	"github.com/pgsteady/pgsteady/internal/migrate"
	"github.com/pgsteady/pgsteady/internal/testing/pgtest"
	"github.com/pgsteady/pgsteady/rules"
)

const (
	theirFinalizer = "finalizer.db.movetokube.com"
	postgresStatus = `{succeeded: true, roles: {owner: "@shop-group", reader: "@shop-reader", writer: "@shop-writer"}, schemas: [sales], extensions: [pg_trgm]}`
)

func (w *world) movetokube() *migrate.Movetokube {
	return &migrate.Movetokube{Servers: map[string]v1.ServerReference{"": {Kind: "PostgresServer", Name: v1.ObjectName(w.serverName)}}}
}

// serve starts an operator that runs movetokube's resources, on a server with this spec.
func (w *world) serve(spec ...string) {
	w.operator.Options.Serve = migrate.Predecessors{w.movetokube()}
	w.apply(w.adminSecret(), w.server(spec...))
	w.operator.Start()
}

func (w *world) theirs(kind, name string, spec ...string) manifest {
	resource := w.resource(kind, name, spec...)
	resource.SetAPIVersion("db.movetokube.com/v1alpha1")
	return resource
}

func (w *world) theirPostgres(spec ...string) manifest {
	return w.theirs("Postgres", "shop", append([]string{`database: "@shop"`, "schemas: [sales]", "extensions: [pg_trgm]"}, spec...)...)
}

// theirUser has the Secret db-NAME.
func (w *world) theirUser(name, privileges string, spec ...string) manifest {
	return w.theirs("PostgresUser", name, append([]string{`role: "@` + name + `"`, "database: shop", "secretName: db", "privileges: " + privileges}, spec...)...)
}

func (w *world) theirStatus(resource manifest) string {
	w.T.Helper()
	text, err := yaml.Marshal(w.live(resource).Object["status"])
	require.NoError(w.T, err)
	return string(text)
}

// awaitServed waits until resources have been handed over, and all that stands for them is ready.
func (w *world) awaitServed(resources ...manifest) {
	w.T.Helper()
	for _, resource := range resources {
		w.awaitLive(resource, "to have succeeded", func(live manifest) bool {
			succeeded, _, _ := unstructured.NestedBool(live.Object, "status", "succeeded")
			return succeeded && live.GetAnnotations()["pgsteady.io/origin"] != ""
		})
		w.awaitLive(w.translationOf(resource), "to be ready, and done with adopting", func(live manifest) bool {
			if w.condition(live, v1.ConditionReady).Reason != "Ready" {
				return false
			}
			adopts, _, _ := unstructured.NestedBool(live.Object, "spec", "adopt")
			return !adopts
		})
	}
}

func (w *world) translationOf(resource manifest) manifest {
	return w.resource(map[string]string{"Postgres": "PostgresDatabase", "PostgresUser": "PostgresRole"}[resource.GetKind()], resource.GetName())
}

// convert translates resources as the API server has them.
func (w *world) convert(resources ...manifest) (converted []manifest) {
	w.T.Helper()
	compiled, err := rules.Load(rules.Settings{}, "")
	require.NoError(w.T, err)
	conversion := migrate.Conversion{Rules: compiled, Predecessors: migrate.Predecessors{w.movetokube()}}
	for _, resource := range resources {
		conversion.Input = append(conversion.Input, w.live(resource))
	}
	for _, resource := range conversion.Input {
		translation, err := conversion.Convert(w.T.Context(), resource)
		require.NoError(w.T, err)
		converted = append(converted, translation.Objects...)
	}
	return converted
}

// leftBehind is a database with three users, in the state that movetokube leaves.
type leftBehind struct {
	postgres, owner, writer, reader manifest
}

func (l leftBehind) all() []manifest { return []manifest{l.postgres, l.owner, l.writer, l.reader} }

var (
	theirGroups = []string{"role @shop-group", "role @shop-reader", "role @shop-writer"}
	allOfTheirs = append([]string{"database @shop", "role @app-Xy12Zq", "role @job-Xy12Zq", "role @report-Xy12Zq"}, theirGroups...)
)

// leaveAsMovetokube has the effect of that operator's statements for a hosted server, where the administrator joins the owner.
func (w *world) leaveAsMovetokube(spec ...string) leftBehind {
	w.T.Helper()
	w.pg.AsAdmin(`CREATE ROLE "@shop-group"`, `CREATE ROLE "@shop-reader"`, `CREATE ROLE "@shop-writer"`, `GRANT "@shop-group" TO SESSION_USER`,
		`CREATE DATABASE @shop`, `ALTER DATABASE @shop OWNER TO "@shop-group"`, `GRANT CREATE ON DATABASE @shop TO "@shop-group"`)
	admin := w.pg.Login(w.pg.Admin, "@shop").Exec(`CREATE EXTENSION pg_trgm`, `CREATE SCHEMA sales AUTHORIZATION "@shop-group"`,
		`SET ROLE "@shop-group"`, `CREATE TABLE sales.orders (id serial)`, `SET ROLE NONE`, `GRANT CREATE ON SCHEMA sales TO "@shop-writer"`,
		`GRANT USAGE, SELECT ON ALL SEQUENCES IN SCHEMA sales TO "@shop-writer"`)
	for group, privileges := range map[string]string{`"@shop-reader"`: "SELECT", `"@shop-writer"`: "SELECT, INSERT, DELETE, UPDATE", `"@shop-group"`: "ALL"} {
		admin.Exec("GRANT USAGE ON SCHEMA sales TO "+group, "GRANT "+privileges+" ON ALL TABLES IN SCHEMA sales TO "+group,
			"ALTER DEFAULT PRIVILEGES IN SCHEMA sales GRANT "+privileges+" ON TABLES TO "+group)
	}
	admin.Close()
	postgres := w.withStatus(w.theirPostgres(spec...), postgresStatus)
	return leftBehind{
		postgres, w.leaveUser(postgres, "app", "OWNER", "@shop-group"),
		w.leaveUser(postgres, "job", "WRITE", "@shop-writer"), w.leaveUser(postgres, "report", "READ", "@shop-reader"),
	}
}

func (w *world) leaveUser(postgres manifest, name, privileges, group string) manifest {
	w.T.Helper()
	login, database := w.pg.Name("@"+name+"-Xy12Zq"), w.pg.Name("@shop")
	w.pg.AsAdmin(fmt.Sprintf(`CREATE ROLE %q LOGIN PASSWORD '%s'`, login, pgtest.Password),
		fmt.Sprintf(`GRANT %q TO %q`, group, login), fmt.Sprintf(`ALTER USER %q SET ROLE %q`, login, group))
	user := w.theirUser(name, privileges, `secretTemplate: {DSN: "host={{.Hostname}} user={{.Role}}"}`)
	user.SetOwnerReferences(w.controlledBy(postgres))
	w.withStatus(user, userStatus(login, group))
	host, port := w.pg.Server.Host, fmt.Sprint(w.pg.Server.Port)
	secret := w.secret("db-"+name, "ROLE", login, "LOGIN", login, "PASSWORD", pgtest.Password, "DATABASE_NAME", database,
		"HOST", host+":"+port, "HOSTNAME", host, "PORT", port, "URI_ARGS", "sslmode=disable", "DSN", "host="+host+" user="+login,
		"POSTGRES_URL", fmt.Sprintf("postgresql://%s:%s@%s:%s/%s", login, pgtest.Password, host, port, database),
		"POSTGRES_JDBC_URL", fmt.Sprintf("jdbc:postgresql://%s:%s/%s", host, port, database),
		"POSTGRES_DOTNET_URL", fmt.Sprintf("User ID=%s;Password=%s;Host=%s;Port=%s;Database=%s;", login, pgtest.Password, host, port, database))
	secret.SetLabels(map[string]string{"app": name})
	secret.SetOwnerReferences(w.controlledBy(user))
	require.NoError(w.T, w.Client.Create(w.T.Context(), secret, client.FieldOwner("manager")))
	return user
}

func userStatus(login, group string) string {
	return fmt.Sprintf(`{succeeded: true, postgresRole: %[1]q, postgresLogin: %[1]q, postgresGroup: %[2]q, databaseName: "@shop"}`, login, group)
}

func (w *world) controlledBy(owner manifest) []metav1.OwnerReference {
	return []metav1.OwnerReference{*metav1.NewControllerRef(w.live(owner), owner.GroupVersionKind())}
}

// withStatus creates a resource that movetokube has seen.
func (w *world) withStatus(resource manifest, status string) manifest {
	w.T.Helper()
	live := resource.DeepCopy()
	live.SetFinalizers([]string{theirFinalizer})
	require.NoError(w.T, w.Client.Create(w.T.Context(), live, client.FieldOwner("manager")))
	live.Object["status"] = w.parse("{kind: Any, status: " + status + "}").Object["status"]
	require.NoError(w.T, w.Client.Status().Update(w.T.Context(), live))
	return resource
}

// as sends a statement with the URL in a user's Secret.
func (w *world) as(user manifest, statement string) (string, error) {
	return w.psql(w.keys("db-" + user.GetName())["POSTGRES_URL"], statement)
}

func (w *world) mustAs(user manifest, statement string) string {
	w.T.Helper()
	output, err := w.as(user, statement)
	require.NoError(w.T, err)
	return output
}

// keepLoggingIn has each user log in and work, again and again, with what its Secret holds now. The
// function that it returns ends that, after one more round, and fails the test if anything else failed.
func (w *world) keepLoggingIn(left leftBehind) (finish func()) {
	work := map[manifest]string{
		left.owner:  "CREATE TABLE sales.scratch (); DROP TABLE sales.scratch",
		left.writer: "INSERT INTO sales.orders DEFAULT VALUES; CREATE TABLE sales.batch (); DROP TABLE sales.batch",
		left.reader: "CREATE TEMPORARY TABLE recent AS TABLE sales.orders",
	}
	var clients, started sync.WaitGroup
	var finished atomic.Bool
	for user, statements := range work {
		url, group := w.keys("db-" + user.GetName())["POSTGRES_URL"]+"?sslmode=disable", w.mustAs(user, "SELECT current_user")
		started.Add(1)
		clients.Go(func() {
			hasStarted := sync.OnceFunc(started.Done)
			defer hasStarted()
			for last := false; !last; hasStarted() {
				last = finished.Load()
				if !assert.NoError(w.T, logInAndWork(url, group, statements), user.GetName()) {
					return
				}
			}
		})
	}
	started.Wait()
	finish = func() {
		finished.Store(true)
		clients.Wait()
	}
	w.T.Cleanup(finish)
	return finish
}

func logInAndWork(url, group, statements string) error {
	ctx := context.Background()
	conn, err := pgx.Connect(ctx, url)
	if err != nil {
		return err
	}
	defer conn.Close(ctx)
	var actsAs string
	if err := conn.QueryRow(ctx, "SELECT current_user::text").Scan(&actsAs); err != nil {
		return err
	}
	if actsAs != group {
		return fmt.Errorf("it acts as %s, not as %s", actsAs, group)
	}
	_, err = conn.Exec(ctx, statements)
	return err
}

// secretsOf gives the uid and the text of each user's Secret.
func (w *world) secretsOf(left leftBehind) map[string]map[string]string {
	secrets := map[string]map[string]string{}
	for _, user := range left.all()[1:] {
		name := "db-" + user.GetName()
		secrets[name+" "+string(w.live(w.secret(name)).GetUID())] = w.keys(name)
	}
	return secrets
}
