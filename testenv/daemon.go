package testenv

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"syscall"
	"time"
)

var errStillRunning = errors.New("it is still running")

// A daemon is a process that outlives its starter. Any later process finds it by its record.
type daemon struct {
	dir, name string
}

func (d daemon) recordPath() string { return filepath.Join(d.dir, d.name+".pid") }
func (d daemon) logPath() string    { return filepath.Join(d.dir, d.name+".log") }

func (d daemon) start(ctx context.Context, attributes *syscall.SysProcAttr, command ...string) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	cmd := exec.CommandContext(context.WithoutCancel(ctx), command[0], command[1:]...)
	cmd.Dir, cmd.SysProcAttr = d.dir, attributes
	// No proxy settings and no cloud credentials.
	cmd.Env = []string{"PATH=" + os.Getenv("PATH"), "GOGC=" + os.Getenv("GOGC")}
	if err := startLogged(cmd, d.logPath()); err != nil {
		return err
	}
	record := fmt.Appendln(nil, cmd.Process.Pid, startTime(cmd.Process.Pid))
	go func() { _ = cmd.Wait() }()
	if err := os.WriteFile(d.recordPath(), record, 0o600); err != nil {
		_ = cmd.Process.Kill()
		return err
	}
	return nil
}

// pid reports the daemon's process id, if it is running. The start time tells
// it from a later process that was given the same id.
func (d daemon) pid() (pid int, running bool) {
	record, err := os.ReadFile(d.recordPath())
	if err != nil {
		return 0, false
	}
	var started string
	if _, err := fmt.Sscan(string(record), &pid, &started); err != nil {
		return 0, false
	}
	return pid, startTime(pid) == started
}

func (d daemon) running() bool {
	_, running := d.pid()
	return running
}

func (d daemon) signal(signal syscall.Signal) error {
	pid, running := d.pid()
	if !running {
		return fmt.Errorf("%s is not running; see %s", d.name, d.logPath())
	}
	return syscall.Kill(pid, signal)
}

// kill returns once the daemon has gone.
func (d daemon) kill(ctx context.Context) error {
	if err := d.signal(syscall.SIGKILL); err != nil && d.running() {
		return fmt.Errorf("killing %s: %w", d.name, err)
	}
	return await(ctx, d.name+" to end", time.Minute, func(context.Context) error {
		if d.running() {
			return errStillRunning
		}
		return nil
	})
}

// withholdInheritedFiles keeps the files that this process was started with from its children. A daemon
// would hold them for ever, and with them any lock that the caller took around one test.
func withholdInheritedFiles() error {
	open, err := os.ReadDir("/dev/fd")
	for _, entry := range open {
		if descriptor, _ := strconv.Atoi(entry.Name()); descriptor > syscall.Stderr {
			syscall.CloseOnExec(descriptor)
		}
	}
	return err
}
