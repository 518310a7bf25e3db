package pgupgrade

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"time"
)

const leftoverTimeout = time.Minute

// endLeftovers ends our own servers on these directories, and fails if another one runs there.
// pg_ctl detaches a server, so it outlives a killed pg_upgrade unless the whole container ends.
func endLeftovers(dirs ...string) error {
	for deadline := time.Now().Add(leftoverTimeout); time.Now().Before(deadline); time.Sleep(20 * time.Millisecond) {
		ours, err := serverProcesses(dirs)
		if err != nil || len(ours) == 0 {
			return err
		}
		for _, pid := range ours {
			if process, err := os.FindProcess(pid); err == nil {
				_ = process.Signal(syscall.SIGQUIT)
				_ = process.Release()
			}
		}
	}
	return fmt.Errorf("a server of an earlier attempt does not end on %s", strings.Join(dirs, " or "))
}

// serverProcesses relies on each of PostgreSQL's processes working in its data directory.
func serverProcesses(dirs []string) (ours []int, err error) {
	processes, _ := filepath.Glob("/proc/[0-9]*")
	for _, process := range processes {
		title, _ := os.ReadFile(filepath.Join(process, "cmdline"))
		args := strings.Split(string(title), "\x00")
		if filepath.Base(args[0]) != "postgres" && !strings.HasPrefix(args[0], "postgres: ") {
			continue
		}
		pid, _ := strconv.Atoi(filepath.Base(process))
		for _, dir := range dirs {
			if !slices.Contains(args, dir) && !sameFile(filepath.Join(process, "cwd"), dir) {
				continue
			}
			if strings.Contains(string(title), marker) {
				ours = append(ours, pid)
			} else if sameFile(filepath.Join(process, "cwd"), dir) && slices.Contains(args, "-D") {
				return nil, fmt.Errorf("a server is running on %s, as process %d", dir, pid)
			}
		}
	}
	return ours, nil
}

func sameFile(a, b string) bool {
	first, errA := os.Stat(a)
	second, errB := os.Stat(b)
	return errA == nil && errB == nil && os.SameFile(first, second)
}
