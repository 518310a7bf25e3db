// Package pgtest runs SQL tests on PostgreSQL 15 and 18, as a superuser and as an administrator
// with only CREATEDB and CREATEROLE.
//
// A package's tests share one server of each version. In names and statements, "@" stands for a
// prefix that is the test's own.
package pgtest

import (
	"context"
	"fmt"
	"net"
	"net/url"
	"os"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/stretchr/testify/require"

	"github.com/pgsteady/pgsteady/internal/postgres"
	"github.com/pgsteady/pgsteady/internal/postgres/adminpool"
	"github.com/pgsteady/pgsteady/internal/postgres/pgsession"
	"github.com/pgsteady/pgsteady/testenv"
)

// Password is that of every login that tests make.
const Password = "a-password-for-tests"

var (
	majors   = []int{15, 18}
	servers  = map[int]func() (*testenv.Postgres, error){}
	prefixes atomic.Int32
)

// Main is a package's TestMain. A server starts when a test first needs it.
func Main(m *testing.M) {
	started := make(chan *testenv.Postgres, len(majors))
	for _, major := range majors {
		servers[major] = sync.OnceValues(func() (*testenv.Postgres, error) {
			server, err := testenv.StartPostgres(context.Background(), major)
			if err == nil {
				started <- server
			}
			return server, err
		})
	}
	code := m.Run()
	close(started)
	for server := range started {
		server.Stop()
	}
	os.Exit(code)
}

// Env is a server, an administrator and a prefix.
type Env struct {
	Server    *testenv.Postgres
	Major     int
	Superuser bool
	Admin     string

	t      testing.TB
	prefix string
}

// Each runs test on both versions as both administrators.
func Each(t *testing.T, test func(*testing.T, *Env)) {
	matrix(t, test, func(int, bool) bool { return true })
}

// Some is Each for slow tests: outside a long run, it takes each version and administrator once.
func Some(t *testing.T, test func(*testing.T, *Env)) {
	matrix(t, test, func(major int, superuser bool) bool { return testenv.Long() || superuser == (major == 15) })
}

// Limited runs test on both versions as the administrator who is no superuser.
func Limited(t *testing.T, test func(*testing.T, *Env)) {
	matrix(t, test, func(_ int, superuser bool) bool { return !superuser })
}

// Superuser runs test on both versions as the superuser.
func Superuser(t *testing.T, test func(*testing.T, *Env)) {
	matrix(t, test, func(_ int, superuser bool) bool { return superuser })
}

// A server has one test at a time, as a prepared transaction would hold up another test's slot.
func matrix(t *testing.T, test func(*testing.T, *Env), wanted func(major int, superuser bool) bool) {
	for _, major := range majors {
		t.Run(strconv.Itoa(major), func(t *testing.T) {
			t.Parallel()
			for name, superuser := range map[string]bool{"superuser": true, "limited": false} {
				if wanted(major, superuser) {
					t.Run(name, func(t *testing.T) { test(t, New(t, major, superuser)) })
				}
			}
		})
	}
}

// New makes an administrator on the package's server of that version.
func New(t testing.TB, major int, superuser bool) *Env {
	t.Helper()
	server, err := servers[major]()
	testenv.Require(t, err)
	return On(t, server, major, superuser)
}

// On makes an administrator on a server of the test's own.
func On(t testing.TB, server *testenv.Postgres, major int, superuser bool) *Env {
	t.Helper()
	e := (&Env{Server: server, Major: major, Superuser: superuser, t: t}).Fresh()
	e.Admin = "admin_" + e.prefix
	rights := "CREATEDB CREATEROLE"
	if superuser {
		rights = "SUPERUSER"
	}
	e.Exec("postgres", "CREATE ROLE "+e.Admin+" LOGIN PASSWORD '"+Password+"' "+rights)
	return e
}

// Fresh returns e with a new prefix.
func (e *Env) Fresh() *Env {
	fresh := *e
	fresh.prefix = fmt.Sprintf("t%d_", prefixes.Add(1))
	return &fresh
}

// Name replaces each "@" with the prefix.
func (e *Env) Name(text string) string { return strings.ReplaceAll(text, "@", e.prefix) }

// Config connects as the administrator, and gives up on a lock quickly.
func (e *Env) Config() adminpool.Config {
	return adminpool.Config{
		Host: e.Server.Host, Port: uint16(e.Server.Port), User: e.Admin, Password: Password, SSLMode: "disable",
		LockTimeout: 500 * time.Millisecond,
	}
}

// URI is a connection string. Its parts are taken as they are.
func (e *Env) URI(user, password, database string) string {
	escape := func(part string) string { return strings.ReplaceAll(url.QueryEscape(part), "+", "%20") }
	return fmt.Sprintf("postgresql://%s:%s@%s/%s?sslmode=disable",
		escape(user), escape(password), net.JoinHostPort(e.Server.Host, strconv.Itoa(e.Server.Port)), escape(database))
}

// Session is a client's connection. It ends with the test.
type Session struct {
	Conn *pgx.Conn
	env  *Env
}

// TryLogin connects as postgres, or as a role that has Password.
func (e *Env) TryLogin(user, database string) (*Session, error) {
	password := Password
	if user == "postgres" {
		password = e.Server.Password
	}
	conn, err := pgx.Connect(context.Background(), e.URI(e.Name(user), password, e.Name(database)))
	if err != nil {
		return nil, err
	}
	session := &Session{conn, e}
	e.t.Cleanup(session.Close)
	return session, nil
}

// Login is TryLogin that must succeed.
func (e *Env) Login(user, database string) *Session {
	e.t.Helper()
	session, err := e.TryLogin(user, database)
	require.NoError(e.t, err)
	return session
}

// Close ends the session.
func (s *Session) Close() { _ = s.Conn.Close(context.Background()) }

// Try sends a statement.
func (s *Session) Try(statement string) error {
	_, err := s.Conn.Exec(context.Background(), s.env.Name(statement))
	return err
}

// Exec sends statements that must succeed.
func (s *Session) Exec(statements ...string) *Session {
	s.env.t.Helper()
	for _, statement := range statements {
		require.NoError(s.env.t, s.Try(statement), statement)
	}
	return s
}

// Denied sends statements that must fail for lack of a privilege.
func (s *Session) Denied(statements ...string) {
	s.env.t.Helper()
	for _, statement := range statements {
		require.Equal(s.env.t, pgsession.InsufficientPrivilege, pgsession.State(s.Try(statement)), statement)
	}
}

// Query returns a column of text, with the prefix turned back into "@".
func (s *Session) Query(query string) []string {
	s.env.t.Helper()
	values, err := postgres.Column[string](s.Conn.Query(context.Background(), s.env.Name(query), pgx.QueryExecModeExec))
	require.NoError(s.env.t, err, query)
	for i, value := range values {
		values[i] = strings.ReplaceAll(value, s.env.prefix, "@")
	}
	return values
}

// Exec sends statements as postgres.
func (e *Env) Exec(database string, statements ...string) {
	e.t.Helper()
	e.Login("postgres", database).Exec(statements...).Close()
}

// AsAdmin sends statements as the administrator, to the maintenance database.
func (e *Env) AsAdmin(statements ...string) {
	e.t.Helper()
	e.Login(e.Admin, "postgres").Exec(statements...).Close()
}

// Query is Session.Query as postgres.
func (e *Env) Query(database, query string) []string {
	e.t.Helper()
	session := e.Login("postgres", database)
	defer session.Close()
	return session.Query(query)
}

// Existing lists the test's databases and roles.
func (e *Env) Existing() []string {
	e.t.Helper()
	return e.Query("postgres", `SELECT 'database ' || datname FROM pg_database WHERE starts_with(datname, '@')
		UNION SELECT 'role ' || rolname FROM pg_roles WHERE starts_with(rolname, '@') ORDER BY 1`)
}

// Joined lists the test's roles whose rights the administrator has been granted.
func (e *Env) Joined() []string {
	e.t.Helper()
	return e.Query("postgres", `SELECT pg_get_userbyid(roleid) FROM pg_auth_members m
		WHERE member = '`+e.Admin+`'::regrole AND starts_with(pg_get_userbyid(roleid), '@')
		  AND coalesce((to_jsonb(m) ->> 'inherit_option')::bool OR (to_jsonb(m) ->> 'set_option')::bool, true) ORDER BY 1`)
}

// Await waits until a query, run as postgres, returns a row.
func (e *Env) Await(query string) {
	e.t.Helper()
	session := e.Login("postgres", "postgres")
	defer session.Close()
	require.Eventually(e.t, func() bool {
		tag, err := session.Conn.Exec(context.Background(), e.Name(query))
		return err == nil && tag.RowsAffected() > 0
	}, 30*time.Second, 10*time.Millisecond, query)
}
