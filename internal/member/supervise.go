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
// It returns errRebuild or errNoSource if that is why it stopped.
func (a *agent) runPatroni(ctx context.Context) error {
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	if err := a.data.restoreMode(); err != nil {
		return err
	}
	words, err := patroniCommand()
	if err != nil {
		return err
	}
	patroni := exec.CommandContext(ctx, words[0], words[1:]...)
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
	running, ended := context.WithCancel(context.WithoutCancel(ctx))
	defer ended()
	defer context.AfterFunc(ctx, func() { a.shutDown(running, patroni.Process) })()
	go a.keepLogins(ctx)
	go a.reloadOnChange(ctx, patroni.Process, loaded)
	go a.surveyReplicas(ctx)
	go a.watchStreaming(ctx)
	go a.succeed(ctx)
	go a.watchSource(ctx, stop)
	go a.obey(ctx, stop)
	err = reapUntil(patroni.Process.Pid)
	if cause := context.Cause(ctx); errors.Is(cause, errRebuild) || errors.Is(cause, errNoSource) {
		return cause
	}
	return err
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
