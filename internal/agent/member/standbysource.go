package member

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/url"
	"path/filepath"
	"strconv"
	"sync/atomic"
	"time"

	"github.com/jackc/pgx/v5/pgconn"
	"k8s.io/apimachinery/pkg/util/wait"

	"github.com/pgsteady/pgsteady/internal/protocol"
)

// The WAL receiver knows only what its source has sent. That says nothing of a stream that has stalled,
// or that cannot start. So the leader of a standby cluster asks the source itself.

const sourceTimeout = 5 * time.Second

// compareWith says whether this server has replayed all that its source had when it was asked.
func (s *survey) compareWith(ctx context.Context, source *protocol.StandbySource) (protocol.SourceState, error) {
	if source == nil {
		return protocol.SourceAhead, nil // Nothing shows that it is gone.
	}
	systemID, position, err := identifySystem(ctx, source)
	if errors.Is(err, errSilent) {
		return protocol.SourceSilent, nil
	} else if err != nil {
		return protocol.SourceAhead, nil //nolint:nilerr // It refuses the WAL receiver too, which logs why.
	}
	const hasReplayed = "SELECT system_identifier::text = $1 AND coalesce(pg_last_wal_replay_lsn() >= $2::pg_lsn, false) FROM pg_control_system()"
	// A source that still writes is always a moment ahead.
	err = wait.PollUntilContextTimeout(ctx, glance, surveyPeriod, true, func(context.Context) (reached bool, err error) {
		err = s.connection.QueryRow(ctx, hasReplayed, systemID, position).Scan(&reached)
		return reached, err
	})
	switch {
	case err == nil:
		return protocol.SourceReached, nil
	case wait.Interrupted(err):
		return protocol.SourceAhead, nil
	}
	return protocol.SourceAhead, err
}

var errSilent = errors.New("the source does not answer")

// connectToSource returns errSilent only if not one byte came back. A source that refuses the login, or
// whose certificate is wrong, is alive.
func connectToSource(ctx context.Context, source *protocol.StandbySource) (*pgconn.PgConn, error) {
	ctx, cancel := context.WithTimeout(ctx, sourceTimeout)
	defer cancel()
	options := url.Values{"replication": {"true"}, "application_name": {"pgsteady"}, "sslmode": {source.SSLMode}}
	if source.SSLMode == "verify-ca" {
		options.Set("sslrootcert", filepath.Join(protocol.ConfigDir, protocol.StandbyTrustFile))
	}
	address := url.URL{
		Scheme: "postgres", User: url.UserPassword(source.Username, source.Password),
		Host: net.JoinHostPort(source.Host, strconv.Itoa(source.Port)), RawQuery: options.Encode(),
	}
	config, err := pgconn.ParseConfig(address.String())
	if err != nil {
		return nil, err
	}
	var answered atomic.Bool
	config.DialFunc = func(ctx context.Context, network, address string) (net.Conn, error) {
		connection, err := new(net.Dialer).DialContext(ctx, network, address)
		if err != nil {
			return nil, err
		}
		return notingConn{connection, &answered}, nil
	}
	connection, err := pgconn.ConnectConfig(ctx, config)
	if err != nil && !answered.Load() {
		return nil, errSilent
	}
	return connection, err
}

func identifySystem(ctx context.Context, source *protocol.StandbySource) (systemID, position string, err error) {
	ctx, cancel := context.WithTimeout(ctx, sourceTimeout)
	defer cancel()
	connection, err := connectToSource(ctx, source)
	if err != nil {
		return "", "", err
	}
	defer func() { _ = connection.Close(ctx) }()
	// See https://www.postgresql.org/docs/current/protocol-replication.html.
	results, err := connection.Exec(ctx, "IDENTIFY_SYSTEM").ReadAll()
	if err != nil {
		return "", "", err
	}
	if len(results) != 1 || len(results[0].Rows) != 1 || len(results[0].Rows[0]) < 3 {
		return "", "", fmt.Errorf("%s answers IDENTIFY_SYSTEM with no position", source.Host)
	}
	return string(results[0].Rows[0][0]), string(results[0].Rows[0][2]), nil
}

// notingConn notes whether anything was read.
type notingConn struct {
	net.Conn

	answered *atomic.Bool
}

func (c notingConn) Read(buffer []byte) (int, error) {
	count, err := c.Conn.Read(buffer)
	if count > 0 {
		c.answered.Store(true)
	}
	return count, err
}
