package member

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
	"time"

	"k8s.io/apimachinery/pkg/util/wait"
)

// runPatroni passes on the request to stop, and waits for Patroni to shut PostgreSQL down.
// It returns errRebuild if that is why it stopped.
func (a *agent) runPatroni(ctx context.Context) error {
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	if err := a.data.restoreMode(); err != nil {
		return err
	}
	patroni := exec.CommandContext(ctx, "patroni", patroniConfig)
	patroni.Cancel = nil
	patroni.Stdout, patroni.Stderr = os.Stdout, os.Stderr
	patroni.Env = append(os.Environ(),
		"PATRONI_NAME="+a.pod,
		"PATRONI_POSTGRESQL_CONNECT_ADDRESS="+net.JoinHostPort(a.address, "5432"),
		"PATRONI_RESTAPI_CONNECT_ADDRESS="+net.JoinHostPort(a.address, "8008"))
	loaded := mountedFiles()
	if err := patroni.Start(); err != nil {
		return fmt.Errorf("starting Patroni: %w", err)
	}
	a.health.started.Store(true)
	defer a.health.started.Store(false)
	context.AfterFunc(ctx, func() {
		checkpoint(context.WithoutCancel(ctx))
		_ = patroni.Process.Signal(syscall.SIGTERM)
	})
	go a.keepLogins(ctx)
	go a.reloadOnChange(ctx, patroni.Process, loaded)
	go a.surveyReplicas(ctx)
	go a.watchStreaming(ctx)
	go a.succeed(ctx)
	go a.obey(ctx, stop)
	err := reapUntil(patroni.Process.Pid)
	if cause := context.Cause(ctx); errors.Is(cause, errRebuild) {
		return cause
	}
	return err
}

// checkpoint lets a primary write its buffers while it still serves. Its shutdown, during which
// nobody can write, is then short, and a replica takes over as in a switchover.
func checkpoint(ctx context.Context) {
	ctx, cancel := context.WithTimeout(ctx, 30*time.Second)
	defer cancel()
	if connection, err := connect(ctx, localServer+" target_session_attrs=primary connect_timeout=2"); err == nil {
		_, _ = connection.Exec(ctx, "CHECKPOINT")
		_ = connection.Close(ctx)
	}
}

// reapUntil also collects orphans, as the first process must: Patroni detaches the postmaster.
func reapUntil(pid int) error {
	for {
		var status syscall.WaitStatus
		ended, err := syscall.Wait4(-1, &status, 0, nil)
		switch {
		case err != nil && !errors.Is(err, syscall.EINTR):
			return fmt.Errorf("waiting for Patroni: %w", err)
		case ended != pid:
		case status.Signaled():
			return fmt.Errorf("signal %q ended Patroni", status.Signal())
		case status.ExitStatus() != 0:
			return fmt.Errorf("exit status %d from Patroni", status.ExitStatus())
		default:
			return nil
		}
	}
}

// reloadOnChange makes Patroni and PostgreSQL read new files when the kubelet has brought them.
func (a *agent) reloadOnChange(ctx context.Context, patroni *os.Process, loaded []byte) {
	wait.UntilWithContext(ctx, func(ctx context.Context) {
		current := mountedFiles()
		if bytes.Equal(current, loaded) {
			return
		}
		// Until Patroni answers, it has no handler, and the signal would end it.
		if _, err := patroniStatus(ctx); err == nil && patroni.Signal(syscall.SIGHUP) == nil {
			slog.Info("reloading changed configuration or certificates")
			loaded = current
		}
	}, 2*time.Second)
}

func mountedFiles() []byte {
	var all []byte
	for _, name := range []string{patroniConfig, filepath.Join(secretsDir, "ca.crt"), filepath.Join(secretsDir, "tls.crt")} {
		// A file that cannot be read counts as changed, which costs one reload.
		text, _ := os.ReadFile(name)
		all = append(all, text...)
	}
	return all
}
