package pgupgrade

import (
	"slices"

	"github.com/pgsteady/pgsteady/internal/postgres/collation"
)

// compareCollations asks the libraries themselves, since pg_upgrade records the new versions for PostgreSQL's own collations.
func compareCollations(before, after []collation.Use) error {
	for i, use := range after {
		at := slices.IndexFunc(before, func(old collation.Use) bool { return old.Database == use.Database && old.Name == use.Name })
		if after[i].Recorded = use.Actual; at >= 0 {
			after[i].Recorded = before[at].Actual
		}
	}
	if changed := collation.Stale(after); len(changed) > 0 {
		return refuse("the new image may sort text differently, which would corrupt indexes; "+
			"use one with the same C library and ICU, or import into a new cluster: %s", collation.Describe(changed))
	}
	return nil
}
