package e2e

import (
	"context"
	"errors"
	"fmt"
	"net"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/jackc/pgx/v5/pgconn"

	v1 "github.com/pgsteady/pgsteady/api/v1"
	"github.com/pgsteady/pgsteady/internal/operator/cluster/members"
	"github.com/pgsteady/pgsteady/internal/testing/kubetest"
	"github.com/pgsteady/pgsteady/internal/testing/ledger"
)

// ledgerSchema has wide rows, so that a full disk soon refuses one. The clients' errors are in the ledger,
// and would crowd the members' logs.
const ledgerSchema = `
CREATE TABLE ledger (id bigint PRIMARY KEY, filler text DEFAULT repeat('x', 500));
GRANT ALL ON ledger TO PUBLIC;
CREATE FUNCTION member() RETURNS text SECURITY DEFINER RETURN btrim(pg_read_file('/etc/hostname'), E'\n');
GRANT EXECUTE ON FUNCTION member TO PUBLIC;
ALTER ROLE app IN DATABASE orders SET log_min_messages = fatal`

const insertRow = "INSERT INTO ledger VALUES (%d) RETURNING member(), left(pg_walfile_name(pg_current_wal_lsn()), 8)"

var (
	lastRow atomic.Int64

	errNoCancel = errors.New("this client sends no cancel request")
)

type dialer func(context.Context) (net.Conn, error)

// A ledgerClient commits one row after another, and keeps its connection for as long as that answers.
type ledgerClient struct {
	route ledger.Route
	login *pgconn.Config
	dial  dialer
	// exists, unless nil, is false while there is nobody to dial.
	exists func() bool
	// pace is the least time from one write to the next, and patience the most that one may take.
	pace, patience time.Duration

	connection *pgconn.PgConn
}

// startClients returns a function that stops them, and waits for that.
func (a *arena) startClients(c *subject) (stop func()) {
	clients := []*ledgerClient{
		{route: ledger.Service, dial: dialService(c.service), pace: 100 * time.Millisecond, patience: 3 * time.Second},
		{route: ledger.Pooler, dial: dialService(c.pooler), pace: 100 * time.Millisecond, patience: 5 * time.Second},
	}
	// Each move gives the members higher ordinals.
	first := members.Ordinal(kubetest.Get[v1.Postgres](a.Space, c.name).Status.Primary, c.name+"-")
	for ordinal := max(first-len(nodeNames), 0); ordinal < first+5*len(nodeNames); ordinal++ {
		member := c.name + "-" + strconv.Itoa(ordinal)
		exists := func() bool { _, found := a.pod(member); return found }
		clients = append(clients,
			// This one outwaits a fault, to hear what a former primary answers in the end.
			&ledgerClient{route: ledger.Direct, exists: exists, dial: a.dialMember(member), pace: 500 * time.Millisecond, patience: 45 * time.Second},
			&ledgerClient{route: ledger.Probe, exists: exists, dial: a.dialMember(member), pace: 200 * time.Millisecond, patience: 5 * time.Second})
	}
	ctx, cancel := context.WithCancel(context.Background())
	var running sync.WaitGroup
	c.ledger = new(ledger.Ledger)
	for _, each := range clients {
		each.login = c.login.Copy()
		if each.route == ledger.Probe {
			each.login.RuntimeParams["synchronous_commit"] = "local"
		}
		running.Go(func() { each.run(ctx, c.ledger) })
	}
	return func() {
		cancel()
		running.Wait()
	}
}

func dialService(address string) dialer {
	return func(ctx context.Context) (net.Conn, error) {
		// A lost packet is then sent again at once, and to the Service's present endpoint.
		ctx, cancel := context.WithTimeout(ctx, time.Second)
		defer cancel()
		return nodes.Dial(ctx, "tcp", net.JoinHostPort(address, "5432"))
	}
}

// dialMember connects from the member's own node, so that no cut link hides what it does.
func (a *arena) dialMember(name string) dialer {
	return func(ctx context.Context) (net.Conn, error) {
		pod, found := a.pod(name)
		if !found || pod.Status.PodIP == "" {
			return nil, fmt.Errorf("%s has no address", name)
		}
		ctx, cancel := context.WithTimeout(ctx, time.Second)
		defer cancel()
		return nodes.DialFrom(ctx, pod.Spec.NodeName, "tcp", net.JoinHostPort(pod.Status.PodIP, "5432"))
	}
}

// connectOnce gives a connection that cannot dial again. When a query times out, pgx would send a cancel
// request, and PostgreSQL answers one by acknowledging a commit that no replica has.
func connectOnce(ctx context.Context, login *pgconn.Config, dial dialer) (*pgconn.PgConn, error) {
	var connected atomic.Bool
	defer connected.Store(true)
	config := login.Copy()
	config.DialFunc = func(ctx context.Context, _, _ string) (net.Conn, error) {
		if connected.Load() {
			return nil, errNoCancel
		}
		return dial(ctx)
	}
	ctx, cancel := context.WithTimeout(ctx, 3*time.Second)
	defer cancel()
	return pgconn.ConnectConfig(ctx, config)
}

func (c *ledgerClient) run(ctx context.Context, book *ledger.Ledger) {
	defer c.disconnect()
	for ctx.Err() == nil {
		if c.connection == nil && c.exists != nil && !c.exists() {
			pause(ctx, c.pace)
			continue
		}
		write := ledger.Write{ID: lastRow.Add(1), Route: c.route, Start: time.Now()}
		err := c.attempt(ctx, &write)
		if write.End = time.Now(); err != nil {
			write.Error = err.Error()
		}
		book.Record(write)
		pace := c.pace
		if c.connection == nil {
			pace = max(pace, 300*time.Millisecond) // A login costs far more CPU than a row.
		}
		pause(ctx, pace-time.Since(write.Start))
	}
}

func (c *ledgerClient) attempt(ctx context.Context, write *ledger.Write) (err error) {
	write.Outcome = ledger.Refused
	if c.connection == nil {
		if c.connection, err = connectOnce(ctx, c.login, c.dial); err != nil {
			return err
		}
		write.Start = time.Now()
	}
	ctx, cancel := context.WithTimeout(ctx, c.patience)
	defer cancel()
	results, err := c.connection.Exec(ctx, fmt.Sprintf(insertRow, write.ID)).ReadAll()
	if err != nil {
		if !isRefusal(err) {
			write.Outcome = ledger.Unknown
		}
		// Through a Service, a new connection is the only way from a former primary to the next.
		if write.Outcome == ledger.Unknown || c.route == ledger.Service {
			c.disconnect()
		}
		return err
	}
	row := results[0].Rows[0]
	timeline, err := strconv.ParseInt(string(row[1]), 16, 32)
	write.Outcome, write.Term = ledger.Acknowledged, ledger.Term{Member: string(row[0]), Timeline: int(timeline)}
	return err
}

// isRefusal is true if PostgreSQL rolled the statement back. A fatal error can follow a commit, and so can
// one of class 08, by which PgBouncer reports a lost server.
func isRefusal(err error) bool {
	var answer *pgconn.PgError
	return errors.As(err, &answer) && answer.Severity == "ERROR" && !strings.HasPrefix(answer.Code, "08")
}

func (c *ledgerClient) disconnect() {
	if c.connection != nil {
		ctx, cancel := context.WithTimeout(context.Background(), time.Second)
		defer cancel()
		_ = c.connection.Close(ctx)
		c.connection = nil
	}
}

// pause ends early with its context.
func pause(ctx context.Context, length time.Duration) {
	select {
	case <-ctx.Done():
	case <-time.After(length):
	}
}
