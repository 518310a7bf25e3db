package pgimport

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"

	"github.com/pgsteady/pgsteady/internal/postgres"
)

// Source is a server elsewhere, its administrator, and the databases to copy.
type Source struct {
	Host     string
	Port     int
	Username string
	Password string
	// SSLMode is one of libpq's. The default is prefer.
	SSLMode string
	// CA is in PEM. Without it, the modes that verify trust the image's authorities.
	CA        string
	Databases []string
}

// libpq knows sslrootcert=system only since 16.
const systemAuthorities = "/etc/ssl/certs/ca-certificates.crt"

func (s Source) validate() error {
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

// remote keeps the CA in dir.
func (s Source) remote(dir string) (remote, error) {
	authorities := ""
	if s.CA != "" {
		authorities = filepath.Join(dir, "ca.crt")
		if err := os.WriteFile(authorities, []byte(s.CA), 0o600); err != nil {
			return remote{}, err
		}
	} else if strings.HasPrefix(s.SSLMode, "verify-") {
		authorities = systemAuthorities
	}
	address := fmt.Sprintf("host=%s port=%d user=%s sslmode=%s sslrootcert=%s connect_timeout=20 application_name=pgsteady",
		quote(s.Host), cmp.Or(s.Port, 5432), quote(s.Username), quote(cmp.Or(s.SSLMode, "prefer")), quote(authorities))
	return remote{address, s.Password, dir}, nil
}

func (r remote) connect(ctx context.Context, database string) (*pgx.Conn, error) {
	config, err := pgx.ParseConfig(inDatabase(r.address, database))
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

func inDatabase(address, database string) string { return address + " dbname=" + quote(database) }

var escapes = strings.NewReplacer(`\`, `\\`, `'`, `\'`)

// quote makes a value for a connection string.
func quote(value string) string { return "'" + escapes.Replace(value) + "'" }

// withoutLibpqSettings drops what describes the member's own server, such as its client certificate.
func withoutLibpqSettings(environment []string) []string {
	return slices.DeleteFunc(environment, func(variable string) bool { return strings.HasPrefix(variable, "PG") })
}
