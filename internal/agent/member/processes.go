package member

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"os"
	"os/signal"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"time"
)

// process is what proc(5) says of one: https://man7.org/linux/man-pages/man5/proc.5.html.
// Titles are not read, since a parameter turns them off and their words differ between versions.
type process struct {
	pid, parent, session int
	state                string
}

func processes() []process {
	paths, _ := filepath.Glob("/proc/[0-9]*/stat")
	all := make([]process, len(paths))
	for at, path := range paths {
		all[at] = readProcess(path)
	}
	return all
}

// readProcess reads a file such as "7 (a name) Z 1 7 7 ...".
func readProcess(path string) (p process) {
	text, _ := os.ReadFile(path)
	var group int
	_, _ = fmt.Sscan(string(text), &p.pid)
	_, _ = fmt.Sscan(string(text[bytes.LastIndexByte(text, ')')+1:]), &p.state, &p.parent, &group, &p.session)
	return p
}

func (p process) isZombie() bool { return p.state == "Z" }

// isBusy is true while it computes or waits for a disk.
func (p process) isBusy() bool { return p.state == "R" || p.state == "D" }

func (p process) link(name string) string {
	target, _ := os.Readlink(filepath.Join("/proc", strconv.Itoa(p.pid), name))
	return target
}

func (p process) program() string { return filepath.Base(p.link("exe")) }

func (p process) hasArgument(argument string) bool {
	line, _ := os.ReadFile(filepath.Join("/proc", strconv.Itoa(p.pid), "cmdline"))
	return slices.Contains(strings.Split(string(line), "\x00"), argument)
}

// serves is true for PostgreSQL's processes, all of which work in the data directory.
func (p process) serves(d DataDir) bool {
	return p.link("cwd") == string(d) && p.program() == "postgres"
}

func (d DataDir) server() []process {
	return slices.DeleteFunc(processes(), func(p process) bool { return !p.serves(d) })
}

// postmaster does not trust the pid file alone, which can be from an earlier container.
func (d DataDir) postmaster() (pid int, found bool) {
	number, _, _ := strings.Cut(d.marked("postmaster.pid"), "\n")
	pid, _ = strconv.Atoi(number)
	return pid, process{pid: pid}.serves(d)
}

// killServer works on processes that hang too. The second round finds what the postmaster forked during the first.
func (d DataDir) killServer() {
	for range 2 {
		for _, p := range d.server() {
			_ = syscall.Kill(p.pid, syscall.SIGKILL)
		}
	}
}

// reapOrphans collects them as the first process must: Patroni detaches the postmaster, and waits
// for it to vanish. Waiting for any child would take their exit status from the agent's own.
func reapOrphans(ctx context.Context) {
	const abandonedAfter = 10 * time.Second
	ended, firstSeen := make(chan os.Signal, 1), map[int]time.Time{}
	signal.Notify(ended, syscall.SIGCHLD)
	defer signal.Stop(ended)
	for own := readProcess("/proc/self/stat"); ctx.Err() == nil; {
		waiting := map[int]time.Time{}
		for _, child := range processes() {
			if child.isZombie() && child.parent == own.pid {
				since := cmp.Or(firstSeen[child.pid], time.Now())
				if child.session != own.session || time.Since(since) > abandonedAfter {
					_, _ = syscall.Wait4(child.pid, nil, syscall.WNOHANG, nil)
				} else {
					waiting[child.pid] = since
				}
			}
		}
		firstSeen = waiting
		select {
		case <-ended:
		case <-ctx.Done():
		}
	}
}
