package catalog

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"

	"github.com/pgsteady/pgsteady/internal/postgres"
	"github.com/pgsteady/pgsteady/internal/postgres/pgsession"
)

const (
	libc, icu, builtin = "libc", "icu", "builtin"
	utf8Encoding       = "UTF8"
)

// encodings are those of https://www.postgresql.org/docs/current/multibyte.html that a server can store, each with
// its other names. MULE_INTERNAL is left out: it has no conversion to UTF8, which pgsteady's sessions use.
var encodings = map[string][]string{
	utf8Encoding: {"UNICODE"}, "SQL_ASCII": nil, "EUC_CN": nil, "EUC_JP": nil, "EUC_JIS_2004": nil, "EUC_KR": nil, "EUC_TW": nil,
	"ISO_8859_5": nil, "ISO_8859_6": nil, "ISO_8859_7": nil, "ISO_8859_8": nil, "KOI8R": {"KOI8"}, "KOI8U": nil,
	"LATIN1": {"ISO88591"}, "LATIN2": {"ISO88592"}, "LATIN3": {"ISO88593"}, "LATIN4": {"ISO88594"}, "LATIN5": {"ISO88599"},
	"LATIN6": {"ISO885910"}, "LATIN7": {"ISO885913"}, "LATIN8": {"ISO885914"}, "LATIN9": {"ISO885915"}, "LATIN10": {"ISO885916"},
	"WIN866": {"ALT"}, "WIN874": nil, "WIN1250": nil, "WIN1251": {"WIN"}, "WIN1252": nil, "WIN1253": nil, "WIN1254": nil, "WIN1255": nil,
	"WIN1256": nil, "WIN1257": nil, "WIN1258": {"ABC", "TCVN", "TCVN5712", "VSCII"},
}

var punctuation = regexp.MustCompile(`[^A-Za-z0-9]`)

// plain is how PostgreSQL and the C library compare the names of encodings.
func plain(name string) string { return strings.ToUpper(punctuation.ReplaceAllString(name, "")) }

// Encoding returns the server's name for an encoding, or "" if a database cannot have it.
func Encoding(spelling string) string {
	given := strings.Replace(plain(spelling), "WINDOWS", "WIN", 1)
	for name, aliases := range encodings {
		if given == plain(name) || slices.Contains(aliases, given) {
			return name
		}
	}
	return ""
}

func (d Database) encoding() string { return Encoding(d.Encoding) }

func (d Database) provider() string { return cmp.Or(d.LocaleProvider, libc) }

func (d Database) checkProvider(major int) error {
	since, isKnown := map[string]int{libc: oldestMajor, icu: 15, builtin: 17}[d.provider()]
	return cmp.Or(
		invalidUnless(isKnown, fmt.Sprintf("localeProvider %q is none of libc, icu and builtin", d.LocaleProvider)),
		invalidUnless(major == 0 || major >= since || d.LocaleProvider == "", fmt.Sprintf("localeProvider %s needs PostgreSQL %d, and the server has %d", d.LocaleProvider, since, major)))
}

// Roles' and databases' names are shared by all databases, and are not converted. Under another encoding, their bytes spell another name.
func (d Database) checkEncoding() error {
	if d.Encoding == "" || d.encoding() == utf8Encoding {
		return nil
	}
	names := d.Name + d.Group(Owner) + d.Group(Write) + d.Group(Read)
	return cmp.Or(
		invalidUnless(d.encoding() != "", fmt.Sprintf("encoding %q is not one that a database can have: use one such as UTF8 or LATIN1", d.Encoding)),
		invalidUnless(!strings.ContainsFunc(names, func(r rune) bool { return r > unicode.MaxASCII }),
			fmt.Sprintf("with encoding %s, the names of the database and of its groups must be ASCII", d.Encoding)))
}

// localeOptions are those of CREATE DATABASE. They name the provider, since the server's own may be another.
func localeOptions(ctx context.Context, conn *pgx.Conn, d Database) (string, error) {
	var options string
	if d.Encoding != "" {
		options = " ENCODING " + postgres.Literal(d.encoding())
	}
	major, locale := pgsession.Major(conn), postgres.Literal(d.Locale)
	if err := d.checkProvider(major); err != nil || d.Locale == "" {
		return options, err
	}
	if major >= 15 {
		options += " LOCALE_PROVIDER " + d.provider()
	}
	if d.provider() == libc {
		return options + " LOCALE " + locale, nil
	}
	if d.Encoding != "" && d.encoding() != utf8Encoding {
		// The C library's locale has to suit the encoding too.
		options += " LC_COLLATE 'C' LC_CTYPE 'C'"
	}
	if d.provider() == builtin {
		return options + " BUILTIN_LOCALE " + locale, nil
	}
	// ICU takes any name, and falls back to its root locale.
	var isKnown bool
	language, _, _ := strings.Cut(strings.ReplaceAll(strings.ToLower(d.Locale), "_", "-"), "-")
	if err := conn.QueryRow(ctx, `SELECT EXISTS (SELECT FROM pg_collation WHERE collname::text = $1::text || '-x-icu')`, language).Scan(&isKnown); err != nil {
		return "", fmt.Errorf("look for the locale: %w", err)
	}
	return options + " ICU_LOCALE " + locale, invalidUnless(isKnown, fmt.Sprintf("the server has no ICU locale %q: correct locale to a name such as de-DE", d.Locale))
}

// explainLocale names the field for which CREATE DATABASE has failed, if it was one of these.
func (d Database) explainLocale(err error) error {
	failure, isRefusal := errors.AsType[*pgconn.PgError](err)
	switch {
	case !isRefusal || d.Locale+d.Encoding == "":
		return err
	case failure.Code == pgsession.WrongObjectType:
		return fail(InvalidSpec, fmt.Sprintf("the server has no %s locale %q: correct locale, install it there, or use localeProvider: icu", d.provider(), d.Locale))
	case failure.Code == pgsession.InvalidParameterValue, failure.Code == pgsession.FeatureNotSupported:
		return fail(InvalidSpec, failure.Message+": set a locale and an encoding that suit each other; the locale C suits all")
	}
	return err
}

// liveLocale is what a database was made with.
type liveLocale struct {
	Encoding, Provider, Collate, Type string
	// Locale is that of a provider other than libc.
	Locale string
}

// JSON reaches the columns that only some versions have.
func readLocale(ctx context.Context, conn *pgx.Conn, database string) (live liveLocale, err error) {
	err = conn.QueryRow(ctx, `
		SELECT pg_encoding_to_char(encoding), CASE j ->> 'datlocprovider' WHEN 'i' THEN 'icu' WHEN 'b' THEN 'builtin' ELSE 'libc' END,
		       datcollate, datctype, coalesce(j ->> 'datlocale', j ->> 'daticulocale', '')
		FROM pg_database d, to_jsonb(d) j WHERE datname = $1`, database).Scan(&live.Encoding, &live.Provider, &live.Collate, &live.Type, &live.Locale)
	if err != nil {
		return live, fmt.Errorf("read the locale: %w", err)
	}
	return live, nil
}

// compare refuses a description that the database does not fit. What that leaves out may be anything.
func (l liveLocale) compare(d Database) error {
	differs := func(field, has, wanted string) error {
		return fail(InvalidSpec, fmt.Sprintf("database %q has %s %q, not %q, and that cannot change: correct %[2]s, or make another database", d.Name, field, has, wanted))
	}
	if d.Encoding != "" && d.encoding() != l.Encoding {
		return differs("encoding", l.Encoding, d.Encoding)
	}
	if d.Locale == "" {
		return nil
	}
	if d.provider() != l.Provider {
		return differs("localeProvider", l.Provider, d.provider())
	}
	for _, has := range []string{cmp.Or(l.Locale, l.Collate), cmp.Or(l.Locale, l.Type)} {
		if localeKey(l.Provider, has) != localeKey(l.Provider, d.Locale) {
			return differs("locale", has, d.Locale)
		}
	}
	return nil
}

// localeKey is the same for all spellings of a locale. PostgreSQL 16 and later store an ICU locale
// as a language tag: with no encoding, its keywords sorted, and no "true".
func localeKey(provider, name string) string {
	if provider != icu {
		return strings.Replace(plain(name), "POSIX", "C", 1)
	}
	name, _, _ = strings.Cut(strings.ToLower(name), ".")
	parts := slices.DeleteFunc(punctuation.Split(name, -1), func(part string) bool { return part == "true" })
	return strings.Join(slices.Sorted(slices.Values(parts)), "-")
}
