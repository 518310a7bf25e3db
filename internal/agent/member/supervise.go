package member

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"os/exec"
	"slices"
	"syscall"
	"time"

	"github.com/pgsteady/pgsteady/internal/agent/inpod"
	"github.com/pgsteady/pgsteady/internal/protocol"
)

var errPatroniEnded = errors.New("running Patroni")

// backToStartup are the causes for which Patroni stops, and the member waits at the start-up check again.
var backToStartup = []error{errNoSource, errRetired, errSucceeded, errRestoring, errFenceAsked}

// runPatroni passes on the request to stop, and waits for Patroni to shut PostgreSQL down.
// It returns errRebuild, errFenced or one of backToStartup if that is why it stopped.
func (a *agent) runPatroni(ctx context.Context) error {
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	if err := a.data.restoreMode(); err != nil {
		return err
	}
	if err := a.data.placeWAL(ctx); err != nil {
		if !a.data.has("pg_wal") {
			return err
		}
		slog.Warn("the WAL stays with the data until the next start", "error", err)
	}
	files := inpod.Loading(patroniConfig)
	patroni, err := a.startPatroni(stop)
	if err != nil {
		return err
	}
	// Nothing would fence a server that outlived Patroni.
	defer a.data.killServer()
	a.health.leaving.Store(false)
	a.health.unsorted.Store(true)
	a.health.started.Store(true)
	defer a.health.started.Store(false)
	running, ended := context.WithCancel(context.WithoutCancel(ctx))
	defer ended()
	defer context.AfterFunc(ctx, func() {
		if errors.Is(context.Cause(ctx), errSucceeded) {
			a.giveWay(running, patroni.Process)
			return
		}
		// In a restore, a replica that lingered for its readers would be promoted.
		if !errors.Is(context.Cause(ctx), errRestoring) || !a.data.isStandby() {
			task(func(ctx context.Context) { a.stepAside(ctx) }).panics(running)
		}
		a.shutDown(running, patroni.Process)
	})()
	startTasks(ctx, a.keepLogins, a.endRevokedSessions, a.surveyReplicas, a.watchStreaming, a.succeed, a.leaveDeadKubelet, a.keepRepository, a.finishUpgrade,
		a.reportPostgresError, a.keepCollations, a.takeOver, a.keepSlots, a.keepLeaping,
		func(ctx context.Context) { files.ReloadOnChange(ctx, a.reloading(patroni.Process)) },
		func(ctx context.Context) { a.watchSource(ctx, stop) },
		func(ctx context.Context) { a.watchRestore(ctx, stop) },
		func(ctx context.Context) { a.watchFence(ctx, stop) },
		func(ctx context.Context) { a.obey(ctx, stop) },
		func(ctx context.Context) { a.upgradeOnline(ctx, stop) },
		func(ctx context.Context) { a.watchCutover(ctx, stop) },
		func(ctx context.Context) { a.watchRetirement(ctx, stop) })
	if err = patroni.Wait(); err != nil {
		err = fmt.Errorf("%w: %w", errPatroniEnded, err)
	}
	if cause := context.Cause(ctx); errors.Is(cause, errRebuild) || errors.Is(cause, errFenced) || slices.Contains(backToStartup, cause) {
		return cause
	}
	return err
}

// startPatroni starts it under the watchdog.
func (a *agent) startPatroni(stop context.CancelCauseFunc) (*exec.Cmd, error) {
	renewals, reporting, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	defer func() { _ = reporting.Close() }()
	patroni, err := a.patroniCommand(reporting)
	if err == nil {
		err = patroni.Start()
	}
	if err != nil {
		return nil, errors.Join(fmt.Errorf("starting Patroni: %w", err), renewals.Close())
	}
	go func() {
		defer func() { _ = renewals.Close() }()
		switch err := a.watchdog.guard(renewals, a.data); {
		case errors.Is(err, errFenced):
			stop(err)
			_ = patroni.Process.Kill()
		case errors.Is(err, errUnfenced):
			slog.Warn("this member is not fenced", "error", err)
			a.status.update(func(b *protocol.InstanceStatus) { b.Unfenced = true })
		}
	}()
	return patroni, nil
}

func (a *agent) reloading(patroni *os.Process) func(context.Context) error {
	return func(ctx context.Context) error {
		// Until Patroni answers, it has no handler, and the signal would end it.
		if _, err := a.health.patroni.Status(ctx); err != nil {
			return err
		}
		// While its own file has changed too, Patroni does not look at its certificate.
		time.AfterFunc(5*time.Second, func() { _ = patroni.Signal(syscall.SIGHUP) })
		return patroni.Signal(syscall.SIGHUP)
	}
}

// shutDown stops Patroni, and with it PostgreSQL. The context ends when Patroni has.
//
// Patroni handles the signal by an exception at any point of its loop, and does not always get
// through its shutdown. The kubelet would wait out the grace period, and then kill PostgreSQL too.
func (a *agent) shutDown(ctx context.Context, patroni *os.Process) {
	const patience = 10 * time.Second
	_ = patroni.Signal(syscall.SIGTERM)
	for idle := 0; idle < 2; {
		if inpod.Pause(ctx, patience); ctx.Err() != nil {
			return
		}
		runs := len(a.data.server()) > 0
		slog.Warn("Patroni is still stopping", "postgresRuns", runs)
		if !runs {
			idle++
		} else {
			a.data.shutDownFast() // As Patroni asks for.
		}
	}
	_ = patroni.Kill()
}

func (d DataDir) shutDownFast() {
	if postmaster, found := d.postmaster(); found {
		_ = syscall.Kill(postmaster, syscall.SIGINT)
	}
}
