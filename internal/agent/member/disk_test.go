//go:build linux

package member

import (
	"os"
	"path/filepath"
	"syscall"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/stretchr/testify/require"

	"github.com/pgsteady/pgsteady/internal/protocol"
	"github.com/pgsteady/pgsteady/testenv"
)

const mebibyte = 1 << 20

func TestUsageIsReportedCoarsely(t *testing.T) {
	var g gauge
	began := time.Now()
	note := func(after time.Duration, used int64) protocol.Usage {
		return g.note(began.Add(after), used*mebibyte, (1000-used)*mebibyte)
	}
	require.Equal(t, protocol.Usage{Size: 1000 * mebibyte, Percent: 30}, note(0, 340))
	require.Zero(t, note(time.Minute, 490).Rate, "it is not half full")
	require.Equal(t, protocol.Usage{Size: 1000 * mebibyte, Percent: 60, Rate: 8192 * mebibyte}, note(2*time.Minute, 600))
	note(10*time.Minute, 600)
	require.Zero(t, note(14*time.Minute, 601).Rate, "the burst is over, and this would take more than a day")
}

func TestWhatTakesTheSpaceIsNamed(t *testing.T) {
	for want, taken := range map[string]contents{
		"80% tables and indexes, 20% WAL":                               {copied: 780, wal: 200, unarchived: 16},
		"60% WAL that has yet to be archived, 30% tables and indexes":   {copied: 300, wal: 650, unarchived: 600, slot: "a", held: 100},
		"50% WAL that the slot a holds, 40% tables and indexes":         {copied: 420, wal: 520, unarchived: 16, slot: "a", held: 500},
		"70% temporary files, 30% tables and indexes":                   {copied: 300, temporary: 700},
		"50% files beside the data directory, 30% other files, 20% WAL": {old: 500, wal: 200},
	} {
		require.Equal(t, want, taken.onDataVolume(1000, true))
	}
}

func TestAFullVolumeGivesUpItsReserveUntilThatFitsAgain(t *testing.T) {
	r := reserve{volume: t.TempDir()}
	testenv.Require(t, syscall.Mount("tmpfs", r.volume, "tmpfs", 0, "size=400m"))
	t.Cleanup(func() { require.NoError(t, syscall.Unmount(r.volume, 0)) })
	data, file := filepath.Join(r.volume, "data"), filepath.Join(r.volume, reserveFile)
	for _, test := range []struct {
		used                         int64
		hasData, isFull, isExhausted bool
	}{
		{100, true, false, false}, {300, true, false, false}, {310, true, true, false}, {310, true, true, false},
		{370, true, true, true}, {360, true, true, true}, {280, true, true, false}, {1, false, true, false}, {270, true, false, false},
	} {
		require.NoError(t, os.RemoveAll(data))
		require.NoError(t, allocate(data, test.used*mebibyte))
		r.check(test.hasData)
		_, err := os.Stat(file)
		require.Equal(t, []bool{test.isFull, test.isFull, test.isExhausted}, []bool{r.isFull, os.IsNotExist(err), r.isExhausted}, test)
	}
}

func TestAFullServerRefusesWritesAndLetsAnAdministratorFreeSpace(t *testing.T) {
	eachVersion(t, func(f fixture) {
		s := f.start(f.newDatabase())
		s.commit()
		s.sql("CREATE ROLE app LOGIN; GRANT ALL ON rows TO app; GRANT CONNECT ON DATABASE postgres TO app")
		session := func(user, statements string) *pgx.Conn {
			connection, err := pgx.Connect(f.Context(), s.address(user, "postgres"))
			require.NoError(f, err)
			require.NoError(f, connection.PgConn().Exec(f.Context(), statements).Close())
			return connection
		}
		hasEnded := func(connection *pgx.Conn) bool { return connection.Ping(f.Context()) != nil }
		const write = "SET default_transaction_read_only = off; BEGIN READ WRITE; INSERT INTO rows VALUES (1)"
		reader, writer := session("app", "BEGIN; TABLE rows"), session("postgres", write)
		sorter := session("app", "SET work_mem = 64; BEGIN; DECLARE c CURSOR FOR SELECT generate_series(1, 1e5) ORDER BY 1 DESC; FETCH c")
		guard := newDiskGuard(s.data, s.address("postgres", "postgres"))
		s.sql("ALTER SYSTEM SET autovacuum = off")

		guard.enforce(f.Context(), true, false)
		f.eventually(func() bool {
			return s.sql("SHOW transaction_read_only") == "on" && hasEnded(writer) && hasEnded(sorter)
		})
		require.False(f, hasEnded(reader))
		require.True(f, newDiskGuard(s.data, "").data.isFull, "a new agent knows")

		insisting, administrator := session("app", write), session("postgres", write)
		guard.enforce(f.Context(), true, true)
		f.eventually(func() bool { return hasEnded(insisting) && hasEnded(reader) })
		require.NoError(f, administrator.PgConn().Exec(f.Context(), "DROP TABLE rows; COMMIT").Close())

		s.sql("ALTER SYSTEM SET work_mem = 100")
		guard.enforce(f.Context(), false, false)
		f.eventually(func() bool { return s.sql("SHOW transaction_read_only") == "off" })
		require.Regexp(f, `^(#.*\n)*autovacuum = 'off'\nwork_mem = '100'$`, s.data.marked(autoConf), "a user's own settings stay")
		require.Empty(f, guard.complaint)
	})
}
