package member

import (
	"context"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestALoopAroundAViewEndsWithItsContext(t *testing.T) {
	var seen view[bool]
	seen.last.Store(new(true))
	isTrue := func(value *bool) bool { return *value }
	ctx, cancel := context.WithCancel(t.Context())
	require.True(t, seen.await(ctx, isTrue))
	cancel()
	require.False(t, seen.await(ctx, isTrue))
}
