package e2e

import (
	"context"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"k8s.io/client-go/tools/clientcmd"

	"github.com/pgsteady/pgsteady/internal/testing/doctest"
	"github.com/pgsteady/pgsteady/internal/testing/kubetest"
)

// A runbook is a page of docs/runbooks, and a shell in which to run its commands as they are written.
type runbook struct {
	t           *testing.T
	dir         string
	environment []string
	blocks      []doctest.Block
	unrun       []doctest.Block
}

// runbook opens a page. The test fails unless it runs every block. Variables are given as NAME=value.
func (s site) runbook(name string, variables ...string) *runbook {
	t := s.T.(*testing.T)
	t.Helper()
	pages := doctest.Runbooks(t)
	at := slices.IndexFunc(pages, func(page doctest.Page) bool { return filepath.Base(page.Path) == name+".md" })
	require.NotEqual(t, -1, at, name)
	b := &runbook{t: t, dir: t.TempDir(), blocks: pages[at].Blocks, unrun: slices.Clone(pages[at].Blocks)}
	t.Cleanup(func() {
		if !t.Failed() {
			require.Empty(t, b.unrun, "these blocks were not run")
		}
	})

	config, err := clientcmd.LoadFromFile(s.API.Kubeconfig)
	require.NoError(t, err)
	config.Contexts[config.CurrentContext].Namespace = s.Name
	kubeconfig := filepath.Join(b.dir, "kubeconfig")
	require.NoError(t, clientcmd.WriteToFile(*config, kubeconfig))
	path := []string{kubetest.Root("bin", "linux-"+runtime.GOARCH), filepath.Dir(s.API.KubectlPath), os.Getenv("PATH")}
	b.environment = slices.Concat(variables, []string{"CLUSTER=" + shop, "KUBECONFIG=" + kubeconfig, "HOME=" + b.dir, "PATH=" + strings.Join(path, ":")})
	return b
}

// run runs the blocks under a heading, and returns all that they print. Every command must succeed.
func (b *runbook) run(section string, variables ...string) string {
	b.t.Helper()
	return b.start(section, variables...)()
}

// start is run for commands that wait for the test to do something.
func (b *runbook) start(section string, variables ...string) (wait func() string) {
	b.t.Helper()
	var script string
	for _, block := range b.blocks {
		if block.Section == section {
			script += block.Text
		}
	}
	require.NotEmpty(b.t, script, section)
	b.unrun = slices.DeleteFunc(b.unrun, func(block doctest.Block) bool { return block.Section == section })
	ctx, cancel := context.WithTimeout(b.t.Context(), 5*time.Minute)
	printed, err := os.Create(filepath.Join(b.dir, "printed"))
	require.NoError(b.t, err)
	defer printed.Close()
	shell := exec.CommandContext(ctx, "bash", "-euo", "pipefail", "-c", script)
	shell.Dir, shell.Env, shell.Stdout, shell.Stderr = b.dir, slices.Concat(variables, b.environment), printed, printed
	require.NoError(b.t, shell.Start())
	return func() string {
		b.t.Helper()
		defer cancel()
		err := shell.Wait()
		require.NoError(b.t, err, "%s\n%s", script, b.printed())
		return b.printed()
	}
}

// printed is what the last commands have printed so far.
func (b *runbook) printed() string {
	text, err := os.ReadFile(filepath.Join(b.dir, "printed"))
	require.NoError(b.t, err)
	return string(text)
}

// step runs a subtest in the same namespace, unless an earlier one has left it in an unknown state.
func (s site) step(name string, test func(site)) {
	s.T.(*testing.T).Run(name, func(t *testing.T) {
		if s.T.Failed() {
			t.Skip("an earlier step failed")
		}
		space := *s.Space
		space.T = t
		test(site{&space})
	})
}

func matches(pattern string) func(string) error {
	return func(text string) error {
		if !regexp.MustCompile(pattern).MatchString(text) {
			return errors.New(text)
		}
		return nil
	}
}

// awaitStatus waits until pgsteady status prints something.
func (s site) awaitStatus(pattern string) {
	s.T.Helper()
	s.Await("the status to show "+pattern, func() error { return matches(pattern)(s.outputOf(s.everyday("status", shop))) })
}
