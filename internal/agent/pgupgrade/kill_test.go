//go:build linux

package pgupgrade

import (
	"context"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/pgsteady/pgsteady/testenv"
)

const victim = "upgrade-to-be-killed"

func TestMain(m *testing.M) {
	if a := os.Args; len(a) == 6 && a[1] == victim {
		fmt.Println(Upgrade(context.Background(), a[2], a[3], a[4], a[5], nil))
		os.Exit(1)
	}
	os.Exit(m.Run())
}

// A step is the start of one of PostgreSQL's programs. The wrapper counts those that match, and kills the process group at one.
const wrapper = `#!/bin/sh
case "${0##*/} $*" in *" -V" | *" --version") ;; $KILL_PATTERN)
	echo "${0##*/} $*" >>"$KILL_LOG"
	[ "$(wc -l <"$KILL_LOG")" -eq "$KILL_AT" ] && kill -KILL 0
esac
exec '%s' "$@"
`

func (f fixture) wrappers(bin string) string {
	dir := f.shortDir()
	entries, err := os.ReadDir(bin)
	require.NoError(f, err)
	for _, entry := range entries {
		require.NoError(f, os.WriteFile(filepath.Join(dir, entry.Name()), fmt.Appendf(nil, wrapper, filepath.Join(bin, entry.Name())), 0o700))
	}
	return dir
}

// killAt reports whether the upgrade was killed. If not, it has succeeded.
func (f fixture) killAt(pattern string, step int) bool {
	log := filepath.Join(f.shortDir(), "steps")
	process := exec.CommandContext(f.Context(), "/proc/self/exe", victim, f.oldData, f.newData, f.wrappers(f.oldBin), f.wrappers(f.newBin))
	process.Env = append(os.Environ(), "KILL_PATTERN="+pattern, "KILL_LOG="+log, "KILL_AT="+strconv.Itoa(step))
	process.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	output, err := process.Output()
	require.NotNil(f, process.ProcessState, err)
	if process.ProcessState.Exited() {
		require.Equal(f, "<nil>\n", string(output))
		return false
	}
	steps, _ := os.ReadFile(log)
	f.Logf("killed at %.70s", strings.Split(string(steps), "\n")[step-1])
	return true
}

func TestKilledUpgradeKeepsEveryRow(t *testing.T) {
	f := newFixture(t, "--data-checksums")
	s := f.startOld().fill()
	before := s.contents()
	s.crash()

	require.True(t, f.killAt("pg_resetwal -o *", 1))
	require.FileExists(t, filepath.Join(f.oldData, "global", "pg_control.old"), "the files are linked by now")
	require.NoError(t, f.upgrade())
	require.Equal(t, before, f.startNew().contents())
}

// Each attempt starts from what the one before left, in an order that the seed gives.
func TestUpgradeKilledAtEachStepKeepsEveryRow(t *testing.T) {
	testenv.LongOnly(t)
	const seed = 6
	steps := 0
	t.Run("count", func(t *testing.T) {
		f := newFixture(t)
		f.startOld().fill().crash()
		require.False(t, f.killAt("*", 0))
		logs, _ := filepath.Glob(filepath.Join(os.TempDir(), "*", "steps"))
		text, err := os.ReadFile(logs[0])
		require.NoError(t, err)
		steps = strings.Count(string(text), "\n")
	})
	require.Greater(t, steps, 20)
	f := newFixture(t, "--data-checksums")
	s := f.startOld().fill()
	before := s.contents()
	s.crash()
	for _, step := range rand.New(rand.NewPCG(seed, seed)).Perm(steps) {
		require.True(t, f.killAt("*", step+1))
	}
	require.NoError(t, f.upgrade())
	require.Equal(t, before, f.startNew().contents())
}
