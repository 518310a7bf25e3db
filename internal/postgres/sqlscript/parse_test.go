package sqlscript_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/pgsteady/pgsteady/internal/postgres/sqlscript"
)

// Each statement is given as its line and its text, and then its rows.
var scripts = map[string][]string{
	"":                                       nil,
	"-- a;\n/* b; /* c; */ d; */ ;;":         nil,
	"\uFEFFSELECT 1;\r\n\r\nSELECT\r\n2\r\n": {"1 SELECT 1", "3 SELECT\r\n2"},
	`SELECT ';'';', "a;""b", '\'; SELECT E'\';''\\'; SELECT 3`:         {`1 SELECT ';'';', "a;""b", '\'`, `1 SELECT E'\';''\\'`, "1 SELECT 3"},
	"DO $é$ BEGIN $$;$$; COMMIT; END $é$; SELECT a$b$, $1; SELECT $b":  {"1 DO $é$ BEGIN $$;$$; COMMIT; END $é$", "1 SELECT a$b$, $1", "1 SELECT $b"},
	"CREATE RULE r AS ON INSERT TO t DO (NOTIFY a; NOTIFY b); TABLE t": {"1 CREATE RULE r AS ON INSERT TO t DO (NOTIFY a; NOTIFY b)", "1 TABLE t"},
	"CREATE FUNCTION f() BEGIN ATOMIC SELECT CASE WHEN a THEN 1 END; SELECT 2; END; END;": {
		"1 CREATE FUNCTION f() BEGIN ATOMIC SELECT CASE WHEN a THEN 1 END; SELECT 2; END",
	},
	"BEGIN; SAVEPOINT a; ROLLBACK TO a; /**/ commit and chain; START TRANSACTION READ WRITE": {"1 SAVEPOINT a", "1 ROLLBACK TO a"},
	"\\restrict k\nCOPY t (a) FROM stdin;\r\n';\\N\r\n\\.\r\nTABLE t;\n\\unrestrict k":       {"2 COPY t (a) FROM stdin <';\\N\r\n>", "5 TABLE t"},
	"COPY t FROM STDIN; -- none\n\\.\nCOPY (SELECT FROM stdin) TO stdout":                    {"1 COPY t FROM STDIN <>", "3 COPY (SELECT FROM stdin) TO stdout"},
}

func TestAScriptIsSplitWherePsqlWouldSplitIt(t *testing.T) {
	for script, want := range scripts {
		statements, err := sqlscript.Parse(script)
		require.NoError(t, err, script)
		var got []string
		for _, statement := range statements {
			if statement.Rows != nil {
				statement.Text += " <" + *statement.Rows + ">"
			}
			got = append(got, fmt.Sprint(statement.Line, " ", statement.Text))
		}
		require.Equal(t, want, got)
	}
}

func TestWhatCannotRunIsRefusedByLineAndNotQuoted(t *testing.T) {
	for line, want := range map[string]string{
		"ROLLBACK; -- hush":                 "one transaction",
		"abort; -- hush":                    "one transaction",
		"PREPARE /**/ TRANSACTION 'hush'":   "one transaction",
		"COMMIT PREPARED 'hush'":            "one transaction",
		"BEGIN\nINSERT INTO hush SELECT 1;": "one transaction",
		`\connect hush`:                     "backslash",
		`SELECT 1 AS hush \gset`:            "backslash",
		"SELECT 'hush;":                     "never ends",
		"SELECT $a$ hush $b$":               "never ends",
		"/* /* hush */":                     "never ends",
		"COPY t FROM stdin; hush":           "next line",
		"h\x00u\x00s\x00h\x00":              "UTF-8",
	} {
		_, err := sqlscript.Parse("SELECT 1;\n" + line)
		require.ErrorContains(t, err, "line 2: ", line)
		require.ErrorContains(t, err, want)
		require.NotContains(t, err.Error(), "hush")
	}
}

func FuzzParse(f *testing.F) {
	for script := range scripts {
		f.Add(script)
	}
	f.Fuzz(func(t *testing.T, script string) {
		statements, _ := sqlscript.Parse(script)
		for _, statement := range statements {
			require.Contains(t, strings.Join(strings.Split(script, "\n")[statement.Line-1:], "\n"), statement.Text)
			require.NotRegexp(t, `^(?i:commit|end|abort)(\s|;|$)`, statement.Text)
		}
	})
}
