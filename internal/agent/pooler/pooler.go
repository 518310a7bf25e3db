// Package pooler is the agent inside a pooler's pod. It runs PgBouncer, reloads it, pauses it while
// the primary changes, shares out its connections, drains it before it stops, and serves its metrics.
// It needs no API server.
package pooler

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"sync"
	"sync/atomic"
	"syscall"
	"time"

	"k8s.io/apimachinery/pkg/util/wait"

	"github.com/pgsteady/pgsteady/internal/agent/inpod"
	"github.com/pgsteady/pgsteady/internal/agent/podlog"
	"github.com/pgsteady/pgsteady/internal/patroni"
	"github.com/pgsteady/pgsteady/internal/pgbouncer"
	"github.com/pgsteady/pgsteady/internal/protocol"
)

const (
	configFile = inpod.ConfigDir + "/pgbouncer.ini"

	// Services take a moment to stop sending clients to a pod that is going.
	serviceDelay = 3 * time.Second
	drainTimeout = 30 * time.Second
)

type agent struct {
	// service leads to the members behind this pooler.
	service   string
	pgbouncer *os.Process
	loggedIn  atomic.Bool

	mutex sync.Mutex
	// paused is nil while clients are served.
	paused *pause
}

// Run is the first process of a pooler's container. It ends when PgBouncer does.
func Run(stopping context.Context, log *podlog.Log, role, service string) error {
	defer log.Drain()
	ctx, cancel := context.WithCancel(context.WithoutCancel(stopping))
	defer cancel()
	files := inpod.Loading(configFile)
	openFiles, err := raiseOpenFiles()
	if err := errors.Join(err, writeConfig(ctx, nil)); err != nil {
		return err
	}
	output, err := log.Pipe(podlog.Text("pgbouncer"))
	if err != nil {
		return err
	}
	process := exec.CommandContext(ctx, "pgbouncer", fullConfigFile)
	process.Stdout, process.Stderr = output, output
	if err := process.Start(); err != nil {
		return fmt.Errorf("the image must have pgbouncer on its PATH: %w", err)
	}
	a := &agent{service: service, pgbouncer: process.Process}
	status := inpod.Status{Live: answers, Ready: a.ready, Monitored: isMonitored, Metrics: inpod.Gathered(collect)}
	if err := errors.Join(status.Serve(ctx), a.serveControl(ctx)); err != nil {
		return err
	}
	go files.ReloadOnChange(ctx, reload)
	go followPeers(ctx)
	go keepLimits(ctx, openFiles)
	go a.follow(ctx, role == patroni.Primary)
	defer context.AfterFunc(stopping, func() { a.drain(ctx) })()
	return process.Wait()
}

func reload(ctx context.Context) error {
	awaitLogins(ctx)
	return pgbouncer.Command(ctx, "RELOAD")
}

// setting is the value of a key of the pooler's ConfigMap, or "".
func setting(key string) string {
	text, _ := os.ReadFile(filepath.Join(inpod.ConfigDir, key))
	return string(text)
}

func isMonitored() bool { return setting(protocol.MonitoringKey) != "" }

func answers(ctx context.Context) error { return pgbouncer.Command(ctx, "SHOW VERSION") }

// ready stays true while the primary is away: clients then wait in PgBouncer, or learn the cause from it.
func (a *agent) ready(ctx context.Context) error {
	if !a.loggedIn.Load() {
		return fmt.Errorf("no login to %s has succeeded yet", a.service)
	}
	return answers(ctx)
}

// drain gives clients time to leave, and then lets the last transactions end. PgBouncer's own way to
// wait for clients would refuse to resume from a pause.
func (a *agent) drain(ctx context.Context) {
	slog.Info("draining")
	inpod.Pause(ctx, serviceDelay)
	await(ctx, drainTimeout, 250*time.Millisecond, func(ctx context.Context) bool {
		clients, err := pgbouncer.Show(ctx, "CLIENTS")
		return err != nil || !slices.ContainsFunc(clients, func(client pgbouncer.Row) bool { return client["database"] != pgbouncer.ConsoleName })
	})
	_ = a.pgbouncer.Signal(syscall.SIGINT)
}

// await reports whether a condition came to hold in time.
func await(ctx context.Context, patience, period time.Duration, holds func(context.Context) bool) bool {
	return wait.PollUntilContextTimeout(ctx, period, patience, true, func(ctx context.Context) (bool, error) { return holds(ctx), nil }) == nil
}
