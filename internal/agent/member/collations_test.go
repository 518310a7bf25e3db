//go:build linux

package member

import (
	"errors"
	"testing"

	"github.com/jackc/pgx/v5"
	"github.com/stretchr/testify/require"

	"github.com/pgsteady/pgsteady/internal/postgres"
	"github.com/pgsteady/pgsteady/internal/postgres/collation"
	"github.com/pgsteady/pgsteady/internal/protocol"
	"github.com/pgsteady/pgsteady/testenv"
)

// missorted has the index words_by_text in the order of bytes, and says that an earlier ICU has sorted it for English.
const missorted = `
CREATE EXTENSION amcheck;
CREATE TABLE words (n int PRIMARY KEY, word text COLLATE "en-x-icu");
INSERT INTO words SELECT n, chr(65 + n % 26 + n % 2 * 32) || n FROM generate_series(1, 2000) n;
CREATE INDEX words_by_text ON words (word COLLATE "C");
CREATE INDEX words_by_bytes ON words (word COLLATE "C");
CREATE INDEX late_words ON words (n) WHERE word > 'm';
UPDATE pg_index SET indcollation = '"en-x-icu"'::regcollation::oid::text::oidvector WHERE indexrelid = 'words_by_text'::regclass;
UPDATE pg_collation SET collversion = '1.0' WHERE collprovider = 'i'`

const (
	foundWords = `SELECT count(*) FROM words a WHERE (SELECT true FROM words b WHERE b.word = a.word LIMIT 1)`
	indexFiles = `SELECT string_agg(relfilenode::text, ' ' ORDER BY oid) FROM pg_class WHERE relname IN ('words_pkey', 'words_by_bytes')`
)

func (f fixture) startMissorted() *server {
	s := f.start(f.newDatabase()).trusting()
	s.sql(missorted)
	return s
}

// trusting opens template1.
func (s *server) trusting() *server {
	s.write(s.data.path("pg_hba.conf"), []byte("local all,replication all trust\n"))
	s.sql("SELECT pg_reload_conf()")
	s.eventually(func() bool { return s.logIn("postgres", "template1", "") == nil })
	return s
}

type collationReport struct {
	protocol.StaleIndexes

	mayServe bool
}

func (s *server) checkCollations(isOfStandby bool) (reports []collationReport, err error) {
	c := collations{s.address("postgres", "postgres"), s.data, func(found protocol.StaleIndexes, mayServe bool) {
		reports = append(reports, collationReport{found, mayServe})
	}, func() bool { return isOfStandby }}
	_, err = c.check(s.Context())
	return reports, err
}

func (s *server) requireCollations(isOfStandby bool, wanted ...collationReport) {
	s.Helper()
	reports, err := s.checkCollations(isOfStandby)
	require.NoError(s, err)
	require.Equal(s, wanted, reports)
}

func TestOnlyThePrimaryRebuildsWhatAnotherLibraryHasSorted(t *testing.T) {
	eachVersion(t, func(f fixture) {
		primary := f.startMissorted()
		replica := f.startReplicaOf(primary).trusting()
		require.NotEqual(f, "2000", primary.sql("SET enable_seqscan = off; "+foundWords), "the index must give wrong answers")
		files := primary.sql(indexFiles)
		stale := protocol.StaleIndexes{Which: `public.words_by_text, public.late_words in database "postgres", by collation "en-x-icu" (version 1.0, and then ` +
			primary.sql(`SELECT pg_collation_actual_version('"en-x-icu"'::regcollation)`) + ")"}

		replica.requireCollations(false, collationReport{stale, false})
		replica.requireCollations(true, collationReport{stale, true})
		f.eventually(func() bool { return replica.sql("SHOW enable_bitmapscan") == "off" })
		require.Equal(f, "2000", replica.sql(foundWords))

		stale.Rebuilding = true
		primary.requireCollations(false, collationReport{stale, false})
		replica.catchUpWith(primary)
		for _, s := range []*server{primary, replica} {
			s.requireCollations(false, collationReport{mayServe: true})
			f.eventually(func() bool { return s.sql("SHOW enable_indexscan") == "on" })
			require.Equal(f, "2000", s.sql("SET enable_seqscan = off; SELECT bt_index_check('words_by_text', true); "+foundWords))
			require.Equal(f, "0", s.sql("SELECT count(*) FROM pg_file_settings WHERE sourcefile LIKE '%auto.conf' AND name ~ '^(enable|default_trans)'"))
		}
		require.Equal(f, files, primary.sql(indexFiles), "no other index is rebuilt")
		require.Equal(f, "f", primary.sql("SELECT datallowconn FROM pg_database WHERE datname = 'template0'"))
	})
}

func TestARebuildThatFailsChangesNoDatabaseByHalf(t *testing.T) {
	someVersion(t, func(f fixture) {
		s := f.startMissorted()
		const writable = "SET transaction_read_only = off; "
		for _, obstacle := range []struct{ cause, problem, cure string }{
			{`INSERT INTO words VALUES (0, 'b1'); UPDATE pg_index SET indisunique = true WHERE indexrelid = 'words_by_text'::regclass`,
				`could not create unique index "words_by_text"`, "DELETE FROM words WHERE n = 0"},
			{`CREATE TABLE names (name text COLLATE "en-x-icu") PARTITION BY RANGE (name)`, "wrong partitions of public.names", "DROP TABLE names"},
		} {
			s.sql(writable + obstacle.cause)
			const late = "SELECT pg_relation_filenode('late_words')"
			file := s.sql(late)
			reports, err := s.checkCollations(false)
			require.ErrorContains(f, err, obstacle.problem)
			require.Contains(f, reports[1].Problem, obstacle.problem)
			require.False(f, reports[1].mayServe || reports[1].Rebuilding)
			require.Equal(f, file, s.sql(late))
			require.Equal(f, "on", s.sql("SHOW default_transaction_read_only"))
			s.sql(writable + obstacle.cure)
		}
		_, err := s.checkCollations(false)
		require.NoError(f, err)
		s.requireCollations(false, collationReport{mayServe: true})
	})
}

func TestARebuildReachesEveryDatabaseAndEncodingAndThenEnds(t *testing.T) {
	someVersion(t, func(f fixture) {
		s := f.start(f.newDatabase()).trusting()
		s.sql("CREATE DATABASE closed TEMPLATE template0 LOCALE_PROVIDER icu ICU_LOCALE en")
		inClosed := func(statements string) (file string) {
			require.NoError(f, postgres.Session(f.Context(), s.address("postgres", "closed"), func(conn *pgx.Conn) error {
				_, err := conn.Exec(f.Context(), statements)
				return errors.Join(err, conn.QueryRow(f.Context(), "SELECT pg_relation_filenode('public.words_pkey')::text").Scan(&file))
			}))
			return file
		}
		before := inClosed("CREATE TABLE public.words (word text PRIMARY KEY)")
		// A C library such as musl records no version. The collation is one of another encoding.
		s.sql(`ALTER DATABASE closed SET local_preload_libraries = missing; ALTER DATABASE closed ALLOW_CONNECTIONS false;
			UPDATE pg_database SET datcollversion = NULL WHERE datname = 'closed';
			UPDATE pg_collation SET collversion = '1.0', collencoding = pg_char_to_encoding('LATIN1') WHERE collname = 'de-x-icu'`)

		s.requireCollations(false, collationReport{mayServe: true})
		differ, err := collation.LibrariesDiffer(f.Context(), s.address("postgres", "postgres"))
		require.NoError(f, err)
		require.False(f, differ)
		require.Equal(f, "closed template0", s.sql("SELECT string_agg(datname, ' ' ORDER BY datname) FROM pg_database WHERE NOT datallowconn"))
		s.sql("ALTER DATABASE closed ALLOW_CONNECTIONS true")
		require.NotEqual(f, before, inClosed("SELECT"))
	})
}

func TestATenantsOwnVersionHoldsUpNoMember(t *testing.T) {
	someVersion(t, func(f fixture) {
		s := f.start(f.newDatabase())
		s.sql(`CREATE COLLATION forged (provider = icu, locale = 'en', version = '1'); CREATE TABLE t (a text COLLATE forged PRIMARY KEY)`)
		s.requireCollations(false, collationReport{mayServe: true})
	})
}

func TestAnImageIsHeldAgainstWhatTheDatabasesUse(t *testing.T) {
	programs, err := testenv.PostgresBinDir(t.Context(), 18)
	testenv.Require(t, err)
	older, err := testenv.PostgresBinDir(t.Context(), 15)
	testenv.Require(t, err)
	live := newFixture(t, 15).startMissorted()
	live.sql("CREATE EXTENSION hstore")
	address := live.address("postgres", "postgres")
	found, err := compareWithThisImage(t.Context(), address)
	require.NoError(t, err)
	require.Zero(t, len(found.Lacking)+len(found.Unsorted), found)

	// PostgreSQL 18 stands in for another image. Its ICU is another, and adminpack has gone from it.
	t.Setenv("PATH", programs+":/usr/bin:/bin")
	found, err = compareWithThisImage(t.Context(), address)
	require.NoError(t, err)
	require.Empty(t, found.Lacking)
	require.Contains(t, collation.Describe(found.Unsorted), `public.words_by_text, public.late_words in database "postgres", by collation "en-x-icu"`)

	require.NoError(t, postgres.Session(t.Context(), live.address("postgres", "template1"), func(conn *pgx.Conn) error {
		_, err := conn.Exec(t.Context(), "CREATE EXTENSION adminpack")
		return err
	}))
	found, err = compareWithThisImage(t.Context(), address)
	require.NoError(t, err)
	require.Equal(t, []string{`the extension adminpack 2.1 of database "template1"`, `the library adminpack of database "template1"`}, found.Lacking)

	// Nor does a newer version of an extension run on the older one's code.
	newer := fixture{t, 18}
	live = newer.start(newer.newDatabase()).trusting()
	live.sql("CREATE EXTENSION citext")
	t.Setenv("PATH", older+":/usr/bin:/bin")
	found, err = compareWithThisImage(t.Context(), live.address("postgres", "postgres"))
	require.NoError(t, err)
	require.Equal(t, []string{`the extension citext 1.8 of database "postgres"`}, found.Lacking)
}
