package member

import (
	"context"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestATaskThatPanicsStartsAgainAndOneThatReturnsDoesNot(t *testing.T) {
	var starts int
	task(func(context.Context) {
		if starts++; starts == 1 {
			panic("a fault in the task")
		}
	}).run(t.Context())
	require.Equal(t, 2, starts)
}
