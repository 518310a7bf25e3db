package pgimport

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"strings"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"

	"github.com/pgsteady/pgsteady/internal/postgres"
	"github.com/pgsteady/pgsteady/internal/protocol"
)

// libpq knows sslrootcert=system only since 16.
const systemAuthorities = "/etc/ssl/certs/ca-certificates.crt"

func validate(s protocol.ImportSource) error {
	if s.Host == "" || s.Username == "" || len(s.Databases) == 0 {
		return errors.New("an import needs a host, a username and at least one database")
	}
	for _, name := range s.Databases {
		if name == "" || len(name) > postgres.MaxNameBytes || strings.Contains(name, "\x00") || name == "template0" || name == "template1" {
			return fmt.Errorf("a database named %q cannot be imported", name)
		}
	}
	return nil
}

// remote reaches the source. Its password stays out of connection strings, which go on command lines.
type remote struct {
	address, password string
	// home has no client certificate. libpq fails on a home that it cannot read.
	home string
}

// remoteOf keeps the CA in dir.
func remoteOf(s protocol.ImportSource, dir string) (remote, error) {
	authorities := ""
	if s.CA != "" {
		authorities = filepath.Join(dir, "ca.crt")
		if err := os.WriteFile(authorities, []byte(s.CA), 0o600); err != nil {
			return remote{}, err
		}
	} else if strings.HasPrefix(s.SSLMode, "verify-") {
		authorities = systemAuthorities
	}
	address := fmt.Sprintf("port=%d connect_timeout=20 application_name=pgsteady", cmp.Or(s.Port, 5432))
	for keyword, value := range map[string]string{"host": s.Host, "user": s.Username, "sslmode": cmp.Or(s.SSLMode, "prefer"), "sslrootcert": authorities} {
		address = postgres.With(address, keyword, value)
	}
	return remote{address, s.Password, dir}, nil
}

func (r remote) connect(ctx context.Context, database string) (*pgx.Conn, error) {
	config, err := pgx.ParseConfig(postgres.With(r.address, "dbname", database))
	if err != nil {
		return nil, err
	}
	config.Password = r.password
	config.DefaultQueryExecMode = pgx.QueryExecModeExec
	maps.Copy(config.RuntimeParams, map[string]string{
		"search_path": "pg_catalog", "client_encoding": "UTF8", "default_transaction_read_only": "on", "role": "none",
	})
	conn, err := pgx.ConnectConfig(ctx, config)
	if refusal, is := errors.AsType[*pgconn.PgError](err); is {
		return nil, refusal // Without the attempts with and without TLS that led to it.
	}
	return conn, err
}
