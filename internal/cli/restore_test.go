package cli

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

func TestATargetTimeIsTakenAsPeopleTypeItIfItHasAZone(t *testing.T) {
	for _, typed := range []string{
		"2026-01-31T12:00:00.5Z", "2026-01-31t12:00:00.5z", " 2026-01-31T13:00:00.5+01:00\n", "2026-01-31 13:00:00.5+01",
		"2026-01-31 17:30:00.500+05:30", "2026-01-31 12:00:00.5 UTC",
	} {
		f := restoreFlags{time: typed}
		require.NoError(t, f.check(), typed)
		require.Equal(t, time.Date(2026, 1, 31, 12, 0, 0, 5e8, time.UTC), f.target.Time, typed)
	}
	for typed, want := range map[string]string{
		"2026-01-31 12:00:00": "a zone", "2026-01-31 12:00:00 CST": "a zone", "yesterday": "a zone", "2999-01-31T12:00:00Z": "in the future", "": "give a target",
	} {
		require.ErrorContains(t, (&restoreFlags{time: typed}).check(), want, typed)
	}
}
