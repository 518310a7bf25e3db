package adminpool

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"sync"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"

	"github.com/pgsteady/pgsteady/internal/postgres/pgsession"
)

// Config is all that decides where and how a Pool connects: PG* variables, ~/.pgpass and
// ~/.postgresql play no part.
type Config struct {
	Host string
	Port uint16 // default 5432
	// MaintenanceDatabase is where server-wide statements run; default postgres.
	MaintenanceDatabase string
	User                string
	Password            string `json:"-"`

	// SSLMode is any of libpq's; default verify-full.
	SSLMode string
	// CA is PEM. Without it, verify-full trusts the system's roots.
	CA string
	// ServerName is the name that verify-full expects; default Host.
	ServerName string
	// ClientCertificate and ClientKey are PEM.
	ClientCertificate string
	ClientKey         string `json:"-"`

	// Dial, if set, opens the network connection. It gets Host unresolved.
	Dial func(ctx context.Context, network, address string) (net.Conn, error) `json:"-"`

	MaxConnections   int           // across all databases; default 8
	ConnectTimeout   time.Duration // default 5 s
	StatementTimeout time.Duration // default 60 s
	LockTimeout      time.Duration // default 2 s
}

// String leaves the credentials out.
func (c Config) String() string {
	return fmt.Sprintf("%s@%s:%d", c.User, c.Host, c.Port)
}

// GoString leaves the credentials out.
func (c Config) GoString() string { return c.String() }

func (c Config) withDefaults() Config {
	c.Port = cmp.Or(c.Port, 5432)
	c.MaintenanceDatabase = cmp.Or(c.MaintenanceDatabase, "postgres")
	c.SSLMode = cmp.Or(c.SSLMode, "verify-full")
	c.ServerName = cmp.Or(c.ServerName, c.Host)
	c.MaxConnections = cmp.Or(c.MaxConnections, 8)
	c.ConnectTimeout = cmp.Or(c.ConnectTimeout, pgsession.DefaultConnectTimeout)
	c.StatementTimeout = cmp.Or(c.StatementTimeout, pgsession.DefaultStatementTimeout)
	c.LockTimeout = cmp.Or(c.LockTimeout, pgsession.DefaultLockTimeout)
	if c.Dial == nil {
		c.Dial = new(net.Dialer).DialContext
	}
	return c
}

func (c Config) connConfig() (*pgx.ConnConfig, error) {
	if c.Host == "" || c.User == "" || c.MaxConnections < 1 {
		return nil, errors.New("a host, a user and at least one connection are required")
	}
	attempts, err := c.tlsAttempts()
	if err != nil {
		return nil, err
	}
	blank, err := blankConfig()
	if err != nil {
		return nil, fmt.Errorf("prepare pgx: %w", err)
	}
	config := blank.Copy()
	config.Host, config.Port, config.User, config.Password = c.Host, c.Port, c.User, c.Password
	config.TLSConfig = attempts[0]
	for _, attempt := range attempts[1:] {
		config.Fallbacks = append(config.Fallbacks, &pgconn.FallbackConfig{Host: c.Host, Port: c.Port, TLSConfig: attempt})
	}
	if !c.verifiesServer() {
		// Whoever answers could otherwise simply ask for the password.
		config.RequireAuth = "!password"
	}
	config.ConnectTimeout, config.DialFunc = c.ConnectTimeout, c.Dial
	config.LookupFunc = func(_ context.Context, host string) ([]string, error) { return []string{host}, nil }
	config.RuntimeParams = map[string]string{"application_name": "pgsteady"}
	pgsession.Pin(config, c.StatementTimeout, c.LockTimeout)
	config.Tracer = statementSpans{config.Tracer}
	return config, nil
}

// pgx accepts only a configuration that it parsed, and fills gaps from the environment. So this
// leaves no gap. A socket path as the host keeps it from reading certificate files.
var blankConfig = sync.OnceValues(func() (*pgx.ConnConfig, error) {
	// The one variable that no keyword overrides.
	if service, set := os.LookupEnv("PGSERVICE"); set {
		_ = os.Unsetenv("PGSERVICE")
		defer func() { _ = os.Setenv("PGSERVICE", service) }()
	}
	return pgx.ParseConfig(`host=/unused port=5432 user=unused password=unused dbname=unused connect_timeout=1
		sslcertmode=allow sslnegotiation=postgres channel_binding=prefer require_auth='' target_session_attrs=any
		min_protocol_version=3.0 max_protocol_version=3.0`)
})
