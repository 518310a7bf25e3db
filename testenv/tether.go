package testenv

import (
	"context"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
)

// watchScript waits for its input to close, which happens however this process
// ends. It signals a recorded process only while that still names the
// directory, because an id can be reused. SIGQUIT ends a Go program at once,
// and lets PostgreSQL free its shared memory first.
const watchScript = `
read -r _
for pid in $(cat "$1"/*.pid); do
	if [ ! -d /proc ] || grep -qF "$1" "/proc/$pid/cmdline"; then kill -QUIT "$pid" && signalled=1; fi
done
[ -z "$signalled" ] || sleep 1
rm -rf "$1"
`

// A tether is a temporary directory whose servers and files end with this process.
// The kernel's parent-death signal would not do: envtest starts its servers
// itself, and a test that times out would leave the files behind.
type tether struct {
	dir     string
	watcher *exec.Cmd
	line    io.Closer
}

func newTether(ctx context.Context, purpose string) (*tether, error) {
	dir, err := os.MkdirTemp("", "pgsteady-"+purpose+"-")
	if err != nil {
		return nil, err
	}
	watcher := exec.CommandContext(context.WithoutCancel(ctx), "/bin/sh", "-c", watchScript, "watch", dir)
	watcher.SysProcAttr = &syscall.SysProcAttr{Setpgid: true} // out of reach of Ctrl-C
	line, err := watcher.StdinPipe()
	if err == nil {
		err = watcher.Start()
	}
	if err != nil {
		_ = os.Remove(dir)
		return nil, fmt.Errorf("starting the watcher of %s: %w", dir, err)
	}
	return &tether{dir: dir, watcher: watcher, line: line}, nil
}

func (t *tether) path(name string) string { return filepath.Join(t.dir, name) }

// wrap returns a wrapper for a program that someone else will start.
// The program's arguments must mention the tether's directory.
func (t *tether) wrap(program string) (string, error) {
	wrapper := t.path(filepath.Base(program))
	script := fmt.Sprintf("#!/bin/sh\necho $$ >%s\nexec %s \"$@\"\n", shellQuote(wrapper+".pid"), shellQuote(program))
	return wrapper, writeExecutable(wrapper, []byte(script))
}

// start starts cmd with its output in logPath. Its arguments must mention the tether's directory.
func (t *tether) start(cmd *exec.Cmd, logPath string) error {
	if err := startLogged(cmd, logPath); err != nil {
		return err
	}
	return os.WriteFile(t.path(filepath.Base(cmd.Path)+".pid"), fmt.Appendln(nil, cmd.Process.Pid), 0o600)
}

// cut ends whatever still runs, and removes the directory.
func (t *tether) cut() {
	_ = t.line.Close()
	_ = t.watcher.Wait()
}

// end signals a started command and waits for it. It accepts one that never started.
func end(cmd *exec.Cmd, signal syscall.Signal) {
	if cmd != nil && cmd.Process != nil {
		_ = cmd.Process.Signal(signal)
		_ = cmd.Wait()
	}
}
