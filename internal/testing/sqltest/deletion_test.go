package sqltest

import (
	"fmt"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	v1 "github.com/pgsteady/pgsteady/api/v1"
	"github.com/pgsteady/pgsteady/internal/testing/kubetest"
	"github.com/pgsteady/pgsteady/testenv"
)

const letGo = "set spec.deletionPolicy to Retain"

// shop makes a database with a table, and the login that owns it.
func (w *world) shop(policy string) (database, role manifest) {
	w.T.Helper()
	database, role = w.database("shop", policy), w.role("app", ownsShop, policy)
	w.establish(database, role)
	w.run(role.GetName(), "CREATE TABLE orders AS SELECT 7 AS id")
	return database, role
}

func (w *world) requireOrders() {
	w.T.Helper()
	require.Equal(w.T, []string{"7"}, w.pg.Query("@shop", "SELECT id::text FROM orders"))
}

func TestAForegroundDeletionSurvivesAStaleCacheAndAFailedFinalizerRemoval(t *testing.T) {
	onBoth(t, func(t *testing.T, w *world) {
		w.start()
		database, role := w.shop(dropped)
		w.cascade(metav1.DeletePropagationForeground, role)
		w.awaitGone(role)
		w.requireOrders()

		// The first removal fails, after the database has been dropped.
		failing := w.operator.Faults.Fail("patch postgresdatabases shop")
		w.cascade(metav1.DeletePropagationForeground, database)
		w.AwaitHit(failing)
		require.Empty(t, w.pg.Existing())

		// The next is sent for a version that has been replaced, and the cache does not learn of that.
		removal := w.operator.Faults.Stall("patch postgresdatabases shop")
		failing.Heal()
		w.AwaitHit(removal)
		cache := w.operator.Faults.Stall("watch postgresdatabases")
		w.patch(database, "metadata: {labels: {synced: again}}")
		retry := w.operator.Faults.Stall("get postgresdatabases shop")
		removal.Heal()
		w.AwaitHit(retry)
		retry.Heal()
		cache.Heal()

		w.awaitGone(database)
		require.Empty(t, w.made())
		w.establish(w.database("next"))
		w.requireNoErrors()
	})
}

func TestAResourceGoesQuietlyWhenItsDatabaseIsAlreadyGone(t *testing.T) {
	onBoth(t, func(t *testing.T, w *world) {
		w.start()
		database, role := w.shop(dropped)
		w.operator.Stop()
		w.pg.Exec("postgres", "DROP DATABASE @shop WITH (FORCE)")
		w.cascade(metav1.DeletePropagationForeground, database, role)
		w.operator.Start()
		w.awaitGone(database, role)
		require.Empty(t, w.pg.Existing())
		require.Empty(t, w.made())
		w.requireNoErrors()
	})
}

func TestACacheThatMissedTheDeletionMakesNothingAgain(t *testing.T) {
	onOne(t, func(t *testing.T, w *world) {
		w.start()
		database, role := w.shop(dropped)
		cache := w.operator.Faults.Stall("watch postgres(databases|roles)")
		asking := w.operator.Faults.Stall("get postgresdatabases shop")
		// The garbage collector removes what they own, which wakes an operator that thinks them alive.
		w.cascade(metav1.DeletePropagationForeground, database, role)
		w.AwaitHit(asking)
		asking.Heal()
		for _, resource := range []manifest{database, role} {
			w.awaitLive(resource, "to own nothing", func(live manifest) bool { return len(live.GetFinalizers()) == 1 })
		}
		require.Equal(t, []string{"Secret app"}, w.made())
		cache.Heal()
		w.awaitGone(database, role)
		require.Empty(t, w.pg.Existing())
		require.Empty(t, w.made())
		w.requireNoErrors()
	})
}

func permutations(items []string) [][]string {
	if len(items) <= 1 {
		return [][]string{items}
	}
	var all [][]string
	for i, first := range items {
		for _, rest := range permutations(slices.Delete(slices.Clone(items), i, i+1)) {
			all = append(all, append([]string{first}, rest...))
		}
	}
	return all
}

// orders are all 24 in a long run, and otherwise four in which each part comes first once.
func orders() [][]string {
	all := permutations([]string{"database", "role", "server", "secret"})
	if testenv.Long() {
		return all
	}
	return [][]string{all[2], all[6], all[14], all[19]}
}

func TestEveryOrderOfDeletingEndsOrSaysWhatItWaitsFor(t *testing.T) {
	onOne(t, func(t *testing.T, shared *world) {
		shared.operator.Start()
		for i, order := range orders() {
			t.Log(order)
			w := shared.anotherServer(fmt.Sprint(i))
			w.apply(w.adminSecret(), w.server())
			database, role := w.shop(dropped)
			parts := map[string]manifest{"database": database, "role": role, "server": w.server(), "secret": w.adminSecret()}
			var reason, missing string
			var waiting []manifest
			for _, name := range order {
				part := parts[name]
				w.delete(part)
				switch {
				case name == "server":
					reason, missing = "WaitingForServer", part.GetName()
				case name == "secret" && reason == "":
					reason, missing = "WaitingForSecret", part.GetName()
				case name == "secret":
				case reason == "":
					w.awaitGone(part)
				default:
					waiting = append(waiting, part)
				}
				// Until the operator has seen a loss, it may still use what it had.
				for _, resource := range []manifest{database, role} {
					if slices.Contains(waiting, resource) {
						w.await(resource, reason, missing, letGo)
					} else if reason != "" && w.live(resource) != nil {
						w.await(resource, reason, missing)
					}
				}
			}
			w.apply(w.adminSecret(), w.server())
			w.awaitGone(database, role)
			require.Empty(t, w.pg.Existing())
			require.Empty(t, w.made())
		}
		shared.requireNoErrors()
	})
}

func TestRetainLetsGoOfAResourceWhoseServerIsGoneForGood(t *testing.T) {
	w := anyWorld(t)
	w.start()
	database, role := w.shop(dropped)
	w.delete(w.server())
	w.await(database, "WaitingForServer")
	w.delete(database, role)
	for _, resource := range []manifest{database, role} {
		w.await(resource, "WaitingForServer", letGo)
		w.patch(resource, "spec: {"+retained+"}")
		w.awaitGone(resource)
	}
	require.Equal(t, shopAndApp, w.pg.Existing())
	w.requireNoErrors()
}

func TestRetainCallsOffADropThatStillWaitsForItsServer(t *testing.T) {
	w := anyWorld(t)
	relay := newRelay(t)
	relay.leadTo(w.pg.Server)
	w.operator.Start()
	w.apply(w.adminSecret(), w.server(relay.spec()))
	database := w.database("shop", dropped)
	w.establish(database)
	w.operator.Stop()
	relay.hang()
	w.delete(database)
	before := relay.accepted.Load()
	w.operator.Start()
	w.Await("the server's check and the drop to connect", func() error {
		if count := relay.accepted.Load() - before; count < 2 {
			return fmt.Errorf("%d did", count)
		}
		return nil
	})
	w.patch(database, "spec: {"+retained+"}")
	relay.leadTo(w.pg.Server)
	w.awaitGone(database)
	require.Equal(t, shopAlone, w.pg.Existing())
}

func TestDeletingANamespaceDropsOnlyWhatSaysDelete(t *testing.T) {
	onOne(t, func(t *testing.T, w *world) {
		tenant := w.neighbour()
		w.start()
		tenant.establish(tenant.database("shop"), tenant.database("scratch", dropped),
			tenant.role("app", `access: [{database: "@shop", level: Owner}, {database: "@scratch", level: Owner}]`))
		tenant.run("app", "CREATE TABLE orders AS SELECT 7 AS id")
		namespace := w.parse("{apiVersion: v1, kind: Namespace, metadata: {name: " + tenant.Name + "}}")
		w.delete(namespace)
		w.awaitGone(namespace)
		require.Equal(t, shopAlone, tenant.pg.Existing())
		tenant.requireOrders()
		w.requireNoErrors()
	})
}

func TestRetainDropsNothingAndTheSameManifestTakesItBack(t *testing.T) {
	onBoth(t, func(t *testing.T, w *world) {
		w.start()
		database, role := w.shop(retained)
		before := w.keys("app")
		w.operator.Stop()
		w.cascade(metav1.DeletePropagationForeground, database, role)
		w.awaitGone(database, role)
		w.operator.Start()
		w.establish(database, role)
		require.Equal(t, before, w.keys("app"))
		require.Equal(t, "7", w.run("app", "SELECT id FROM orders"))
		require.Empty(t, w.condition(w.live(database), v1.ConditionRecreated))

		w.establish(w.database("shop", dropped), w.role("app", ownsShop))
		w.delete(database, role)
		w.awaitGone(database, role)
		require.Empty(t, w.pg.Existing(), "what was taken back can be dropped")
		w.requireNoErrors()
	})
}

func (w *world) orphanUnseen(resources ...manifest) {
	w.T.Helper()
	w.operator.Stop()
	w.cascade(metav1.DeletePropagationOrphan, resources...)
	for _, resource := range resources {
		w.awaitLive(resource, "to have orphaned its objects", func(live manifest) bool {
			return live == nil || !slices.Contains(live.GetFinalizers(), metav1.FinalizerOrphanDependents)
		})
	}
	w.operator.Start()
}

func TestAnOrphaningDeletionDropsNothing(t *testing.T) {
	w := anyWorld(t)
	w.start()
	database, role := w.shop(dropped)
	w.cascade(metav1.DeletePropagationOrphan, database, role)
	w.awaitGone(database, role)
	w.awaitWarning(database, "DataKept", "orphans")
	require.Equal(t, "7", w.run("app", "SELECT id FROM orders"))

	w.establish(database, role)
	w.orphanUnseen(database, role)
	w.awaitGone(database, role)
	require.Equal(t, "7", w.run("app", "SELECT id FROM orders"))

	w.establish(database, role)
	w.delete(database, role)
	w.awaitGone(database, role)
	require.Empty(t, w.pg.Existing(), "an earlier orphaning spares no later resource")
	require.Empty(t, w.made())
}

func TestOrphaningSparesWhatWasSetToDeleteWhileItsServerWasAway(t *testing.T) {
	w := anyWorld(t)
	w.start()
	database, role := w.shop(retained)
	w.delete(w.server())
	for _, resource := range []manifest{database, role} {
		w.await(resource, "WaitingForServer")
		w.patch(resource, "spec: {"+dropped+"}")
		w.await(resource, "WaitingForServer")
		require.NotEmpty(t, w.live(resource).GetFinalizers())
	}
	w.operator.Stop()
	w.apply(w.server())
	w.orphanUnseen(database, role)
	w.awaitGone(database, role)
	require.Equal(t, shopAndApp, w.pg.Existing())
}

func TestDeletingTheDefinitionsDropsNothing(t *testing.T) {
	t.Parallel()
	w := newWorld(t, kubetest.PrivateControlPlane(t), targets[1].administrator(t))
	w.start()
	w.shop(dropped)
	w.Kubectl("delete", "crd", "postgresdatabases.pgsteady.io", "postgresroles.pgsteady.io", "--timeout=3m")
	require.Equal(t, "7", w.run("app", "SELECT id FROM orders"))
}

func TestWhatNeverReachedAServerGoesWithoutTheOperator(t *testing.T) {
	w := anyWorld(t)
	relay := newRelay(t)
	relay.hangUp()
	down := w.anotherServer("down")
	w.operator.Start()
	w.apply(down.adminSecret(), down.server(relay.spec()))
	var all []manifest
	for reason, place := range map[string]*world{"WaitingForServer": w, "ServerUnreachable": down} {
		for _, resource := range []manifest{place.database("shop", dropped), place.role("app")} {
			w.apply(resource)
			w.await(resource, reason)
			all = append(all, resource)
		}
	}
	require.Empty(t, w.made())
	w.operator.Stop()
	w.delete(all...)
	w.awaitGone(all...)
}

func TestABlockedDropNamesTheSlotAndResumes(t *testing.T) {
	onOne(t, func(t *testing.T, w *world) {
		w.operator.Options.MetricsAddress = w.FreeAddress()
		w.start()
		database := w.database("shop", dropped)
		w.establish(database)
		consumer := w.pg.Login("postgres", "@shop").Exec("SELECT pg_create_logical_replication_slot('@feed', 'pgoutput', true)")
		w.delete(database)
		w.await(database, "DropBlocked", `replication slot "@feed"`, letGo)
		require.Equal(t, shopAlone, w.pg.Existing())
		w.operator.AwaitMetric(1, "pgsteady_blocked_drops")
		consumer.Close()
		w.awaitGone(database)
		w.operator.AwaitMetric(0, "pgsteady_blocked_drops")
		require.Empty(t, w.pg.Existing())
		w.requireNoErrors()
	})
}

func TestADroppedRoleNoLongerWaitsForItsServer(t *testing.T) {
	w := anyWorld(t)
	w.start()
	role := w.role("app")
	w.establish(role)
	w.patch(w.secret("app"), "metadata: {finalizers: [example.com/in-use]}")
	w.delete(role)
	w.await(role, "RemovingObjects")
	require.Empty(t, w.pg.Existing())
	w.delete(w.server())
	other := w.role("other")
	w.apply(other)
	w.await(other, "WaitingForServer")
	w.patch(w.secret("app"), "metadata: {finalizers: null}")
	w.awaitGone(role)
}
