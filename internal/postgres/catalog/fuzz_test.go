package catalog

import (
	"context"
	"encoding/json"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/jackc/pgx/v5"
	"github.com/stretchr/testify/require"

	"github.com/pgsteady/pgsteady/internal/postgres"
	"github.com/pgsteady/pgsteady/internal/testing/pgtest"
)

func isText(texts ...string) bool {
	all := strings.Join(texts, " ")
	return utf8.ValidString(all) && !strings.ContainsRune(all, 0)
}

// trials gives each input a transaction on a real server, which is rolled back.
func trials(f *testing.F) func(*testing.T) pgx.Tx {
	conn := pgtest.New(f, 18, true).Login("postgres", "postgres").Conn
	return func(t *testing.T) pgx.Tx {
		tx, err := conn.Begin(t.Context())
		require.NoError(t, err)
		t.Cleanup(func() { require.NoError(t, tx.Rollback(context.Background())) })
		return tx
	}
}

func send(t *testing.T, tx pgx.Tx, statement string) {
	require.NoError(t, tx.Conn().PgConn().Exec(t.Context(), statement).Close(), statement)
}

func FuzzTheServerReadsNamesAndLiteralsAsGiven(f *testing.F) {
	for i, text := range []string{`a"b`, `'; SELECT 1 --`, `\'`, `\\'' $$ $1`, "é日本 /*", `U&"\0041"`} {
		f.Add(text, text+"\n", i%2 == 0)
	}
	begin := trials(f)
	f.Fuzz(func(t *testing.T, name, text string, conforming bool) {
		if checkName("column", name) != nil || !isText(text) {
			return
		}
		tx := begin(t)
		send(t, tx, "SET LOCAL standard_conforming_strings TO "+map[bool]string{true: "on", false: "off"}[conforming])
		results, err := tx.Conn().PgConn().Exec(t.Context(), "SELECT "+postgres.Literal(text)+" AS "+postgres.Ident(name)).ReadAll()
		require.NoError(t, err)
		require.Len(t, results, 1)
		require.Equal(t, []string{name, text}, []string{results[0].FieldDescriptions[0].Name, string(results[0].Rows[0][0])})
	})
}

func FuzzAMarkComesBackFromTheServer(f *testing.F) {
	f.Add("shop", "app", "db", uint32(16384))
	f.Add("a", `it's`, `"\u0000<\`, uint32(1<<32-1))
	f.Add("", "\u2028", "", uint32(0))
	begin := trials(f)
	f.Fuzz(func(t *testing.T, namespace, resource, database string, oid uint32) {
		if !isText(namespace, resource, database) {
			return
		}
		id := Identity{Namespace: namespace, Name: resource}
		written := id.newMark()
		written.claim(claim{Name: database, Resource: resource, OID: oid})
		written.Evict = []string{database}
		tx := begin(t)
		send(t, tx, "CREATE ROLE marked")
		for _, step := range written.write("marked", "") {
			send(t, tx, step.sql)
		}
		var comment string
		require.NoError(t, tx.QueryRow(t.Context(), "SELECT shobj_description(oid, 'pg_authid') FROM pg_roles WHERE rolname = 'marked'").Scan(&comment))
		read := parseMark(comment)
		require.Equal(t, written, read)
		require.True(t, id.ownsDatabase(read, database))
		require.Empty(t, read.write("marked", comment))
	})
}

func FuzzAnyCommentSettlesAfterOneWrite(f *testing.F) {
	for _, comment := range []string{
		"", "a note", "pgsteady:", "pgsteady:null", `pgsteady:{"namespace":"a","resource":"b"`, `pgsteady:{"namespace":"a","adopted":1}`,
		`pgsteady:{"namespace":"a","level":"Owner","databases":[{"name":"d","resource":"r","oid":1}],"evict":[""],"later":true}`,
	} {
		f.Add(comment)
	}
	f.Fuzz(func(t *testing.T, comment string) {
		read := parseMark(comment)
		require.Equal(t, strings.HasPrefix(comment, "pgsteady:"), read != nil)
		if read == nil {
			return
		}
		if !json.Valid([]byte(comment[len("pgsteady:"):])) {
			require.Equal(t, "a mark that cannot be read", read.holder())
		}
		again := parseMark(read.encode())
		require.Equal(t, read.holder(), again.holder())
		require.Empty(t, again.write("marked", read.encode()))
	})
}

// Otherwise each pass would send the parameter again.
func FuzzAParameterThatWasSetIsLeftAlone(f *testing.F) {
	for _, value := range []string{``, `""`, `"$user", Public`, `a b,, "c,""d"`, `"unclosed, é'\`, `"a"b`, strings.Repeat("é", 40)} {
		f.Add(uint8(0), value)
		f.Add(uint8(1), value)
	}
	f.Add(uint8(2), `it's, "one" \`)
	begin := trials(f)
	f.Fuzz(func(t *testing.T, which uint8, value string) {
		name := []string{"search_path", "session_preload_libraries", "app.text"}[which%3]
		role := Role{Name: "tuned", Parameters: map[string]string{name: value}}
		if role.Validate(Reserved{}) != nil {
			return
		}
		tx := begin(t)
		send(t, tx, "CREATE ROLE tuned")
		for _, step := range parameterSteps(role, nil) {
			send(t, tx, step.sql)
		}
		var entry string
		require.NoError(t, tx.QueryRow(t.Context(), "SELECT rolconfig[1] FROM pg_roles WHERE rolname = 'tuned'").Scan(&entry))
		require.Empty(t, parameterSteps(role, []setting{{Name: name, Value: strings.TrimPrefix(entry, name+"=")}}))
	})
}
