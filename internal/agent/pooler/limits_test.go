package pooler

import (
	"testing"

	"github.com/stretchr/testify/require"
)

func TestPoolsTogetherStayWithinTheBudget(t *testing.T) {
	for name, c := range map[string]struct {
		wanted []int
		share  int
	}{
		"idle":                   {nil, 24},
		"one crowd":              {[]int{2000}, 24},
		"a crowd and quiet ones": {[]int{2000, 1, 1, 2}, 20},
		"five crowds":            {[]int{400, 400, 400, 400, 400}, 5},
		"many unused pools":      {make([]int, 100), 24},
	} {
		require.Equal(t, c.share, fairShare(32, c.wanted), name)
	}
	require.Equal(t, 1, fairShare(2, []int{9, 9, 9}), "each database gets one")
}
