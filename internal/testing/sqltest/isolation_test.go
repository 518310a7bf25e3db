package sqltest

import (
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/pgsteady/pgsteady/testenv"
)

func TestAServerThatHangsOrIsDownHoldsUpNoOther(t *testing.T) {
	w := anyWorld(t)
	relay := newRelay(t)
	silent, down := w.anotherServer("silent"), w.anotherServer("down")
	refusing := newRelay(t)
	refusing.hangUp()
	w.apply(silent.adminSecret(), silent.server(relay.spec()), down.adminSecret(), down.server(refusing.spec()))
	stuck := []manifest{silent.server(), down.server(), down.database("shop"), down.role("app")}
	for i := range 30 {
		stuck = append(stuck, silent.role(fmt.Sprint("app", i), "login: false", retained))
	}
	w.apply(stuck[2:]...)

	w.start()
	w.shop(dropped)
	for _, resource := range stuck {
		w.await(resource, "ServerUnreachable")
	}
	relay.leadTo(w.pg.Server)
	for _, resource := range stuck[4:] {
		w.await(resource, "Ready")
	}
	w.requireNoErrors()
}

func TestWhoWaitsForABusyServerHoldsNoWorkerAndIsCalledBack(t *testing.T) {
	w := anyWorld(t)
	busy := w.anotherServer("busy")
	w.apply(busy.adminSecret(), busy.server())
	size := 30
	if testenv.Long() {
		size = 270 // More than there are workers.
	}
	var crowd []manifest
	for i := range size {
		crowd = append(crowd, busy.role(fmt.Sprint("app", i), "login: false", retained))
	}
	w.apply(crowd...)
	hanging := w.operator.Faults.Stall("get postgresroles app.*busy")
	w.start()
	w.AwaitHit(hanging)
	w.establish(w.role("other"))
	require.Empty(t, busy.pg.Existing())
	hanging.Heal()
	for _, resource := range crowd {
		w.await(resource, "Ready")
	}
}

func TestAFailureThatReadsDifferentlyEachTimeIsWrittenOnce(t *testing.T) {
	w := anyWorld(t)
	relay := newRelay(t)
	relay.hangUp()
	w.operator.Options.SQLRecheck = oftenEnough
	w.operator.Start()
	database := w.database("shop")
	w.apply(w.adminSecret(), w.server(relay.spec()), database)
	w.await(database, "ServerUnreachable", "connection reset")
	version, attempts := w.live(database).GetResourceVersion(), relay.accepted.Load()
	require.Eventually(t, func() bool { return relay.accepted.Load() > attempts+10 }, 3*time.Minute, 20*time.Millisecond)
	require.Equal(t, version, w.live(database).GetResourceVersion())
}
