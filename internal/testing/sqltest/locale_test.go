package sqltest

import (
	"testing"

	"github.com/stretchr/testify/require"
)

func TestALocaleAndAnEncodingCanBeCorrectedButNotChanged(t *testing.T) {
	w := anyWorld(t)
	w.start()
	const own = "{locale: de-DE, localeProvider: icu, encoding: LATIN1}"
	shop := w.database("shop", "{locale: xx_XX, encoding: LATIN1}")
	w.apply(shop)
	w.awaitRefusal(shop, "InvalidSpec", `no libc locale "xx_XX"`)
	plain := w.database("plain")
	w.establish(w.database("shop", own), plain)
	require.Equal(t, []string{"LATIN1 true"}, w.pg.Query("@shop", `SELECT getdatabaseencoding() || ' ' || ('a' < 'B')`))
	require.Equal(t, []string{"UTF8 false"}, w.pg.Query("@plain", `SELECT getdatabaseencoding() || ' ' || ('a' < 'B')`))

	for _, edit := range []struct {
		field    string
		resource manifest
	}{
		{"locale", w.database("shop", own, "locale: sv-SE")},
		{"localeProvider", w.database("shop", own, "localeProvider: libc")},
		{"encoding", w.database("shop", own, "encoding: UTF8")},
		{"locale", w.database("shop", "encoding: LATIN1")},
		{"encoding", w.database("shop", "{locale: de-DE, localeProvider: icu}")},
		{"locale", w.database("plain", "locale: C")},
		{"encoding", w.database("plain", "encoding: LATIN1")},
	} {
		require.Regexp(t, `spec\.`+edit.field+`: Invalid value[^,]*: cannot be changed`, w.tryApply(edit.resource))
	}

	// A new resource knows nothing of the database that was kept.
	w.delete(shop)
	w.awaitGone(shop)
	w.apply(w.database("shop", own, "encoding: UTF8"))
	w.awaitRefusal(shop, "InvalidSpec", `has encoding "LATIN1", not "UTF8"`)
	w.establish(w.database("shop", own))
	w.requireNoErrors()
}
