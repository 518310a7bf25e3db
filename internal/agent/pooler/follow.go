package pooler

import (
	"context"
	"log/slog"
	"net"
	"slices"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/pgsteady/pgsteady/internal/agent/inpod"
	"github.com/pgsteady/pgsteady/internal/pgbouncer"
	"github.com/pgsteady/pgsteady/internal/postgres"
	"github.com/pgsteady/pgsteady/internal/postgres/pgsession"
)

// Incarnation is an expression whose value differs for each start of each server.
const Incarnation = "extract(epoch FROM pg_postmaster_start_time())::text"

const (
	authUser = "pgsteady_pooler"

	heartbeat        = time.Second
	heartbeatTimeout = 5 * time.Second
)

// server is a session behind the Service.
type server struct {
	*pgx.Conn

	major      int
	started    string
	inRecovery bool
}

// logIn does what PgBouncer must do for any login. A Service with no member may drop a packet, and not refuse it.
func (a *agent) logIn(ctx context.Context, dialTimeout time.Duration) (s server, err error) {
	ctx, cancel := context.WithTimeout(ctx, heartbeatTimeout)
	defer cancel()
	config, err := pgx.ParseConfig("host=" + a.service + " user=" + authUser + " dbname=postgres application_name=pgsteady " + inpod.Login)
	if err != nil {
		return s, err
	}
	config.DialFunc, config.DefaultQueryExecMode = (&net.Dialer{Timeout: dialTimeout}).DialContext, pgx.QueryExecModeExec
	if s.Conn, err = pgx.ConnectConfig(ctx, config); err != nil {
		return s, err
	}
	s.major = pgsession.Major(s.Conn)
	const query = "SELECT " + Incarnation + ", pg_is_in_recovery() WHERE NOT EXISTS (SELECT FROM pgsteady.pooler_login(''))"
	if err = s.QueryRow(ctx, query).Scan(&s.started, &s.inRecovery); err != nil {
		_ = s.Close(ctx)
	}
	return s, err
}

// follow watches the server behind the Service. A primary on a lost node closes no connection, and
// the kernel would let PgBouncer wait on each for a quarter of an hour.
func (a *agent) follow(ctx context.Context, isOfPrimary bool) {
	var known, complaint string
	for ; ctx.Err() == nil; inpod.Pause(ctx, heartbeat/2) {
		current, err := a.logIn(ctx, heartbeat)
		if err != nil {
			if err.Error() != complaint {
				complaint = err.Error()
				slog.Info("cannot log in", "error", err)
			}
			continue
		}
		a.loggedIn.Store(true)
		if !isOfPrimary {
			current.watch(ctx)
			continue
		}
		if current.inRecovery { // The Service still lists a former primary.
			_ = current.Close(ctx)
			continue
		}
		if known != "" && known != current.started {
			abandon(ctx)
		}
		known = current.started
		current.watch(ctx)
		_ = pgbouncer.Command(ctx, "RECONNECT")
	}
}

// watch disconnects revoked logins, and returns when the server no longer answers.
func (s server) watch(ctx context.Context) {
	const readOnly = "default_transaction_read_only"
	was := s.PgConn().ParameterStatus(readOnly)
	for err := error(nil); err == nil; inpod.Pause(ctx, heartbeat/10) {
		idle, stop := context.WithTimeout(ctx, heartbeat)
		_ = s.PgConn().WaitForNotification(idle) // It returns at once if the server hangs up.
		stop()
		asking, stop := context.WithTimeout(ctx, heartbeatTimeout)
		if err = s.dismissRevoked(asking); err != nil {
			_ = s.Close(asking)
		}
		stop()
		// PgBouncer would go on telling new clients the value from when the disk was full.
		if now := s.PgConn().ParameterStatus(readOnly); now != was && pgbouncer.Command(ctx, "RECONNECT") == nil {
			was = now
		}
	}
}

// dismissRevoked disconnects the clients whose login no longer works. Between transactions they have
// no session that the server could end, and they would join the pool of a later role of that name.
func (s server) dismissRevoked(ctx context.Context) error {
	var users []string
	pools, _ := pgbouncer.Show(ctx, "POOLS")
	for _, pool := range pools {
		if pool["database"] != pgbouncer.ConsoleName && pool["user"] != authUser && pool.Number("cl_active")+pool.Number("cl_waiting") > 0 {
			users = append(users, pool["user"])
		}
	}
	revoked, err := postgres.Column[string](s.Query(ctx, "SELECT login FROM unnest($1::text[]) login WHERE NOT EXISTS (SELECT FROM pgsteady.pooler_login(login))", users))
	if len(revoked) > 0 {
		clients, _ := pgbouncer.Show(ctx, "CLIENTS")
		for _, client := range clients {
			if client["database"] != pgbouncer.ConsoleName && slices.Contains(revoked, client["user"]) {
				_ = pgbouncer.Command(ctx, "KILL_CLIENT "+client["id"])
			}
		}
	}
	return err
}

// abandon disconnects the clients that still wait for the former primary.
func abandon(ctx context.Context) {
	servers, _ := pgbouncer.Obsolete(ctx)
	clients, _ := pgbouncer.Show(ctx, "CLIENTS")
	for _, client := range clients {
		if slices.ContainsFunc(servers, func(server pgbouncer.Row) bool { return server["ptr"] == client["link"] }) {
			err := pgbouncer.Command(ctx, "KILL_CLIENT "+client["id"])
			slog.Info("disconnecting a client of the former primary", "address", client["addr"], "error", err)
		}
	}
}
