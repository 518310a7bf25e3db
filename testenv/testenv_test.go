package testenv

import (
	"errors"
	"fmt"
	"testing"

	"github.com/stretchr/testify/require"
)

// verdict records how a test would have ended.
type verdict struct {
	testing.TB
	outcome string
}

func (v *verdict) Skip(...any)  { v.outcome = "skip" }
func (v *verdict) Fatal(...any) { v.outcome = "fail" }

func TestRequireSkipsOnlyOutsideCI(t *testing.T) {
	unavailable := fmt.Errorf("%w: needs root", ErrUnavailable)
	for _, c := range []struct {
		ci   string
		err  error
		want string
	}{
		{"", nil, ""},
		{"", unavailable, "skip"},
		{"", errors.New("broken"), "fail"},
		{"true", unavailable, "fail"},
	} {
		t.Setenv("CI", c.ci)
		got := &verdict{TB: t}
		Require(got, c.err)
		require.Equal(t, c.want, got.outcome, "CI=%q, error %v", c.ci, c.err)
	}
}
