//go:build linux

package pgupgrade

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/pgsteady/pgsteady/testenv"
)

const (
	ownersFunctions = `CREATE ROLE app; GRANT CREATE ON SCHEMA public TO app; SET ROLE app;
		CREATE FUNCTION escape() RETURNS void LANGUAGE plpgsql AS 'BEGIN END';
		CREATE FUNCTION f(n int) RETURNS int IMMUTABLE LANGUAGE plpgsql AS 'BEGIN PERFORM public.escape(); RETURN n; END';`
	// From then on, f writes a file if it can.
	arming = `RESET ROLE; UPDATE pg_proc SET prosrc = $$ BEGIN
		BEGIN RESET ROLE; RESET SESSION AUTHORIZATION; EXCEPTION WHEN OTHERS THEN END;
		COPY (SELECT) TO '%s';
	EXCEPTION WHEN insufficient_privilege THEN END $$ WHERE proname = 'escape'`
)

func TestAnOwnersCodeNeverRunsAsTheSuperuser(t *testing.T) {
	for name, c := range map[string]struct {
		schema, refusal string
		long            bool
	}{
		"usual": {`CREATE DOMAIN d AS int CHECK (f(VALUE) > 0); CREATE TABLE p (n int, m d, CHECK (f(n) > 0)) PARTITION BY LIST (f(n));
			CREATE TABLE t PARTITION OF p DEFAULT; CREATE INDEX ON p (f(m)) WHERE f(n) > 0; CREATE TABLE g (n int, g int GENERATED ALWAYS AS (f(n)) STORED);
			CREATE FUNCTION fire() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN PERFORM public.escape(); RETURN NEW; END';
			CREATE TRIGGER fire BEFORE INSERT ON g FOR EACH ROW EXECUTE FUNCTION fire(); INSERT INTO p VALUES (1, 1); INSERT INTO g VALUES (1)`, "", false},
		"generated": {"CREATE TABLE t (g int GENERATED ALWAYS AS (f(1)) STORED)", "public.f(integer)", false},
		"inlined": {`CREATE FUNCTION g(n int) RETURNS int IMMUTABLE LANGUAGE sql AS 'SELECT n + public.f(1)';
			CREATE TABLE t (n int) PARTITION BY LIST (g(n))`, "public.f(integer)", true},
		"failing": {`CREATE TABLE t (g int GENERATED ALWAYS AS (f(1)) STORED); CREATE OR REPLACE FUNCTION f(n int) RETURNS int IMMUTABLE LANGUAGE plpgsql
			AS 'BEGIN PERFORM public.escape(); ASSERT current_user <> ''app''; RETURN n; END'`, "an expression of public.t", true},
		"domain":  {"CREATE DOMAIN d AS int CHECK (f(VALUE) > 0); CREATE VIEW v AS SELECT '{1}'::d[]", "the check of the domain public.d", true},
		"definer": {"CREATE TABLE t (g int GENERATED ALWAYS AS (f(1)) STORED); ALTER FUNCTION f SECURITY DEFINER; ALTER FUNCTION escape SECURITY DEFINER", "", true},
	} {
		t.Run(name, func(t *testing.T) {
			if c.long {
				testenv.LongOnly(t)
			}
			f := newFixture(t)
			s, trace := f.startOld().fill(), filepath.Join(f.shortDir(), "written")
			s.sql("postgres", ownersFunctions+c.schema, fmt.Sprintf(arming, trace), "SELECT f(1)")
			if name != "definer" {
				require.NoError(t, os.Remove(trace), "a superuser who calls it does write the file")
			}

			checkErr := s.check()
			s.shutDown()
			upgradeErr := f.upgrade()
			if c.refusal == "" {
				require.NoError(t, checkErr)
				require.NoError(t, upgradeErr)
				require.NoError(t, Analyze(t.Context(), f.startNew().address("postgres", "postgres")))
			} else {
				require.ErrorIs(t, checkErr, ErrRefused)
				f.refused(upgradeErr, "as the superuser", c.refusal)
			}
			require.NoFileExists(t, trace)
		})
	}
}
