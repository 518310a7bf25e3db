package catalog_test

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/pgsteady/pgsteady/internal/postgres/catalog"
	"github.com/pgsteady/pgsteady/internal/testing/pgtest"
)

func TestADatabaseGetsALocaleAndAnEncodingOfItsOwn(t *testing.T) {
	pgtest.Limited(t, func(t *testing.T, e *pgtest.Env) {
		n := newTenant(t, e)
		latin := n.database("@latin")
		latin.Encoding, latin.Locale, latin.Schemas = "iso-8859-1", "POSIX", []string{"café"}
		n.ensureDatabase(latin)
		require.Equal(t, []string{"LATIN1 4"}, n.Query("@latin", `SELECT getdatabaseencoding() || ' ' || octet_length(nspname::text) FROM pg_namespace WHERE nspname LIKE 'caf_'`))

		german := n.database("@german")
		german.LocaleProvider, german.Locale = "icu", "de_DE-u-ks-level2-kn-true"
		n.ensureDatabase(german)
		require.Equal(t, []string{"true"}, n.Query("@german", `SELECT ('ä' < 'B' AND 'a9' < 'a10')::text`))

		unicode := n.database("@unicode")
		unicode.Locale = "C.UTF-8"
		n.ensureDatabase(unicode)
		require.Equal(t, []string{"Ä"}, n.Query("@unicode", `SELECT upper('ä')`))
		unicode.Locale = "C.utf8"
		require.Empty(t, n.ensureDatabase(unicode))

		unicode.Locale, unicode.Schemas = "C", []string{"more"}
		n.failsWith(catalog.InvalidSpec, `has locale "C.UTF-8", not "C"`)(n.tryDatabase(unicode))
		require.Len(t, n.Query("@unicode", `SELECT nspname::text FROM pg_namespace WHERE nspname = 'more'`), 1, "the other fields still take effect")
		german.LocaleProvider = ""
		n.failsWith(catalog.InvalidSpec, `has localeProvider "icu", not "libc"`)(n.tryDatabase(german))
		latin.Encoding = "UTF8"
		n.failsWith(catalog.InvalidSpec, `has encoding "LATIN1", not "UTF8"`)(n.tryDatabase(latin))
	})
}

func TestALocaleOrAnEncodingThatCannotBeHadIsRefusedByName(t *testing.T) {
	pgtest.Limited(t, func(t *testing.T, e *pgtest.Env) {
		n := newTenant(t, e)
		for mention, spec := range map[string]catalog.Database{
			`no libc locale "xx_XX.UTF-8"`:     {Locale: "xx_XX.UTF-8"},
			`no libc locale "C' OWNER \"x"`:    {Locale: `C' OWNER "x`},
			`no ICU locale "xx-XX"`:            {Locale: "xx-XX", LocaleProvider: "icu"},
			`builtin`:                          {Locale: "de-DE", LocaleProvider: "builtin"},
			`encoding "SJIS" is not one`:       {Encoding: "SJIS"},
			`encoding "LATIN1" does not match`: {Encoding: "LATIN1", Locale: "C.UTF-8"},
			`must be ASCII`:                    {Encoding: "LATIN1", Reader: n.Name("@café")},
		} {
			spec.Name = n.Name("@shop")
			n.failsWith(catalog.InvalidSpec, mention)(n.tryDatabase(spec))
		}
		require.NotContains(t, n.Existing(), "database @shop")

		n.AsAdmin(`CREATE DATABASE "@old"`)
		before := n.Existing()
		n.failsWith(catalog.InvalidSpec, `has encoding "UTF8"`)(n.tryDatabase(catalog.Database{Name: n.Name("@old"), Encoding: "LATIN1", Adopt: true, Privileged: true}))
		require.Equal(t, before, n.Existing(), "nothing of it is adopted")
	})
}
