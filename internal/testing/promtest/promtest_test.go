package promtest

import (
	"testing"

	"github.com/stretchr/testify/require"
)

func TestSelectorsAreTheMetricsOfAnExpression(t *testing.T) {
	for expression, wanted := range map[string][]string{
		`absent(leader == 1)`: {"leader"},
		`sum by (kind, le) (rate(passes{result="failed", a="b"}[5m])) > 0.9`:      {`passes{result="failed", a="b"}`},
		"count by (pod) (up)\nunless on (pod) primary == 1 and free / size < 1e3": {"up", "primary", "free", "size"},
		`expiry - time() < 7 * 86400`:                                             {"expiry"},
	} {
		require.Equal(t, wanted, Selectors(expression))
	}
}
