package main

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"
)

// An interrupted `make generate` can be run again, whichever files it had reached.
func TestRewritingAFinishedCRDChangesNothing(t *testing.T) {
	paths, err := filepath.Glob("../crds/*")
	require.NoError(t, err)
	require.NotEmpty(t, paths)
	for _, path := range paths {
		want, err := os.ReadFile(path)
		require.NoError(t, err)
		copied := filepath.Join(t.TempDir(), filepath.Base(path))
		require.NoError(t, os.WriteFile(copied, want, 0o600))
		require.NoError(t, rewrite(copied))
		got, err := os.ReadFile(copied)
		require.NoError(t, err)
		require.Equal(t, string(want), string(got))
	}
}
