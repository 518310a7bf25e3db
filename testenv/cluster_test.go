package testenv

import (
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestBadClusterOptionsAreRefused(t *testing.T) {
	require.ErrorContains(t, DestroyCluster(t.Context(), ClusterOptions{Name: "a/b", Dir: t.TempDir()}), "cluster name")
	_, err := StartCluster(t.Context(), ClusterOptions{Name: "unit", Dir: t.TempDir(), Nodes: 10})
	require.ErrorContains(t, err, "from 1 to 9 nodes")
}

func TestDestroyRemovesOnlyAClustersDirectory(t *testing.T) {
	Require(t, checkHost())
	opts := ClusterOptions{Name: "unit", Dir: t.TempDir()}
	file := filepath.Join(opts.Dir, "notes.txt")
	require.NoError(t, os.WriteFile(file, nil, 0o600))
	require.ErrorContains(t, DestroyCluster(t.Context(), opts), "not a cluster's")
	require.FileExists(t, file)

	require.NoError(t, os.WriteFile(filepath.Join(opts.Dir, ownerFile), nil, 0o600))
	require.NoError(t, DestroyCluster(t.Context(), opts))
	require.NoDirExists(t, opts.Dir)
	require.NoError(t, DestroyCluster(t.Context(), opts), "a second time")
}

func TestADaemonIsNotMistakenForAnotherWithItsID(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("daemons are found through /proc")
	}
	dir := t.TempDir()
	current, former := daemon{dir: dir, name: "current"}, daemon{dir: dir, name: "former"}
	require.NoError(t, current.start(t.Context(), nil, "sleep", "60"))
	pid, _ := current.pid()
	require.NoError(t, os.WriteFile(former.recordPath(), fmt.Appendln(nil, pid, "1"), 0o600))

	require.NoError(t, former.kill(t.Context()))
	require.False(t, former.running())
	require.True(t, current.running())

	require.NoError(t, current.kill(t.Context()))
	require.False(t, current.running())
}
