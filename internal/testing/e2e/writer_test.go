package e2e

import (
	"context"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/util/sets"
)

// writer commits numbered rows through a Service, and remembers each that was acknowledged.
type writer struct {
	site

	config *pgx.ConnConfig
	stop   func()

	mutex        sync.Mutex
	acknowledged []int
	failures     int
	last         time.Time
	longestGap   time.Duration
}

func connectionTo(t testing.TB, uri string) *pgx.ConnConfig {
	t.Helper()
	config, err := pgx.ParseConfig(uri)
	require.NoError(t, err)
	config.DialFunc = nodes.Dial
	config.LookupFunc = func(_ context.Context, host string) ([]string, error) { return []string{host}, nil }
	return config
}

func (s site) startWriter() *writer {
	s.T.Helper()
	return s.startWriterAt(s.secretValue("shop-superuser", "uri"), 5*time.Second)
}

// startWriterAt gives up on a statement, or on a connection, after patience.
func (s site) startWriterAt(uri string, patience time.Duration) *writer {
	s.T.Helper()
	w := &writer{site: s, config: connectionTo(s.T, uri)}
	w.Await("the table", func() error { return w.once("CREATE TABLE IF NOT EXISTS ledger (id int PRIMARY KEY)") })
	ctx, cancel := context.WithCancel(context.Background())
	var running sync.WaitGroup
	running.Go(func() { w.write(ctx, patience) })
	w.stop = func() {
		cancel()
		running.Wait()
	}
	s.T.Cleanup(w.stop)
	w.awaitCommits()
	return w
}

func (w *writer) once(statement string, results ...any) error {
	ctx, cancel := context.WithTimeout(w.T.Context(), 10*time.Second)
	defer cancel()
	connection, err := pgx.ConnectConfig(ctx, w.config)
	if err != nil {
		return err
	}
	defer connection.Close(ctx)
	if len(results) > 0 {
		return connection.QueryRow(ctx, statement).Scan(results...)
	}
	_, err = connection.Exec(ctx, statement)
	return err
}

func (w *writer) write(ctx context.Context, patience time.Duration) {
	var connection *pgx.Conn
	pace := time.NewTicker(50 * time.Millisecond)
	defer pace.Stop()
	for id := 1; ctx.Err() == nil; id++ {
		attempt, cancel := context.WithTimeout(context.WithoutCancel(ctx), patience)
		var err error
		if connection == nil {
			connection, err = pgx.ConnectConfig(attempt, w.config)
		}
		if err == nil {
			_, err = connection.Exec(attempt, "INSERT INTO ledger VALUES ($1)", id)
		}
		w.note(id, err)
		if connection != nil && (err != nil || ctx.Err() != nil) {
			_ = connection.Close(attempt)
			connection = nil
		}
		cancel()
		<-pace.C
	}
}

func (w *writer) note(id int, err error) {
	w.mutex.Lock()
	defer w.mutex.Unlock()
	if err != nil {
		w.failures++
		return
	}
	if !w.last.IsZero() {
		w.longestGap = max(w.longestGap, time.Since(w.last))
	}
	w.acknowledged, w.last = append(w.acknowledged, id), time.Now()
}

func (w *writer) counts() (acknowledged, failures int) {
	w.mutex.Lock()
	defer w.mutex.Unlock()
	return len(w.acknowledged), w.failures
}

// awaitCommits waits until a few more commits have been acknowledged.
func (w *writer) awaitCommits() {
	w.T.Helper()
	before, _ := w.counts()
	w.Await("more commits", func() error {
		now, _ := w.counts()
		return expect("true")(strconv.FormatBool(now >= before+5), nil)
	})
}

// requireAllKept stops the writer once it can write, and looks for every acknowledged row on the primary.
func (w *writer) requireAllKept() {
	w.T.Helper()
	w.awaitCommits()
	w.stop()
	w.requireStored(w.acknowledged)
}

func (w *writer) requireStored(ids []int) {
	w.T.Helper()
	var stored []int
	w.Await("the rows", func() error { return w.once("SELECT ARRAY(SELECT id FROM ledger)", &stored) })
	require.Empty(w.T, sets.List(sets.New(ids...).Delete(stored...)), "acknowledged commits that are lost")
}

// timeline grows by one with each promotion.
func (s site) timeline(primary string) int {
	s.T.Helper()
	number, err := strconv.ParseInt(s.sql(primary, "SELECT left(pg_walfile_name(pg_current_wal_lsn()), 8)"), 16, 32)
	require.NoError(s.T, err)
	return int(number)
}

// replaced lists the pods that the operator has deleted since a moment, in that order.
func (s site) replaced(since time.Time) []string {
	s.T.Helper()
	var pods []string
	for _, write := range s.Writes(since) {
		if pod, found := strings.CutPrefix(write, "delete pods "); found {
			pods = append(pods, pod)
		}
	}
	return pods
}
