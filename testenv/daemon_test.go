package testenv

import (
	"fmt"
	"syscall"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestAChildGetsNoFileThatWasInherited(t *testing.T) {
	descriptor, err := syscall.Open("/dev/null", syscall.O_RDONLY, 0)
	require.NoError(t, err)
	defer func() { _ = syscall.Close(descriptor) }()
	childHasIt := func() bool { return run(t.Context(), "test", "-e", fmt.Sprintf("/dev/fd/%d", descriptor)) == nil }
	require.True(t, childHasIt())
	require.NoError(t, withholdInheritedFiles())
	require.False(t, childHasIt())
}
