package member

import (
	"context"
	_ "embed"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/pgsteady/pgsteady/internal/agent/inpod"
	"github.com/pgsteady/pgsteady/internal/postgres"
	"github.com/pgsteady/pgsteady/internal/postgres/scram"
	"github.com/pgsteady/pgsteady/internal/protocol"
)

// The agent, not the operator, sets up logins: it needs no password and no route to the pod.

const (
	// loginsPeriod is how often the mounted password is read, and loginsRecheck how often the server is.
	loginsPeriod  = 500 * time.Millisecond
	loginsRecheck = time.Minute
)

var errReplica = errors.New("only the primary can change logins")

//go:embed roles.sql
var ownRoles string

const readLogins = `
SELECT pg_is_in_recovery(), coalesce(rolpassword, ''),
	coalesce((SELECT rolpassword FROM pg_authid WHERE rolname = '` + protocol.AlternateSuperuser + `'), ''),
	(SELECT count(*) = 4 FROM pg_authid WHERE rolcanlogin AND CASE rolname
		WHEN 'pgsteady' THEN rolsuper
		WHEN 'pgsteady_replication' THEN rolreplication
		WHEN 'pgsteady_monitor' THEN NOT rolsuper AND pg_has_role(oid, 'pg_monitor', 'USAGE')
		WHEN 'pgsteady_pooler' THEN NOT rolsuper AND has_function_privilege(oid, to_regprocedure('pgsteady.pooler_login(text)'), 'EXECUTE')
	END)
FROM pg_authid WHERE rolname = 'postgres'`

//go:embed alternate.sql
var alternateSuperuser string

// Passwords are those of postgres and of its second login. An empty one is none.
type Passwords struct{ Own, Alternate string }

// mountedPasswords reads the stamp first, so that it is never newer than they are.
func mountedPasswords() (stamp string, passwords Passwords, err error) {
	read := func(name string) (string, error) {
		text, err := os.ReadFile(filepath.Join(inpod.SecretsDir, name))
		return string(text), err
	}
	stamp, _ = read(protocol.LoginsStampFile)
	passwords.Alternate, _ = read(protocol.AlternatePasswordFile)
	passwords.Own, err = read(protocol.SuperuserPasswordFile)
	return stamp, passwords, err
}

// keepLogins makes the mounted passwords those of the superuser, whichever side has changed.
func (a *agent) keepLogins(ctx context.Context) {
	var working Passwords
	var complaint string
	var checked time.Time
	for ; ctx.Err() == nil; inpod.Pause(ctx, loginsPeriod) {
		stamp, passwords, err := mountedPasswords()
		if err == nil && passwords == working && stamp == a.status.read().Logins && time.Since(checked) < loginsRecheck {
			continue
		}
		if status, statusErr := a.health.patroni.Status(ctx); statusErr != nil || !status.Running() {
			continue
		}
		if err == nil {
			err = SetUpLogins(ctx, localServer, passwords)
		}
		if err == nil {
			endFormerSessions(ctx, "postgres", working.Own, passwords.Own)
			endFormerSessions(ctx, protocol.AlternateSuperuser, working.Alternate, passwords.Alternate)
			working, checked = passwords, time.Now()
			a.status.update(func(b *protocol.InstanceStatus) { b.Logins = stamp })
			a.health.loginsWork.Store(true)
		} else if !errors.Is(err, errReplica) && err.Error() != complaint {
			complaint = err.Error()
			slog.Warn("cannot set up logins", "error", err)
		}
	}
}

// endFormerSessions ends those that came over the network, once a login's grace is over.
func endFormerSessions(ctx context.Context, role, before, now string) {
	if before != "" && now == "" {
		_ = query(ctx, "SELECT count(pg_terminate_backend(pid)) FROM pg_stat_activity WHERE client_addr IS NOT NULL AND usename = "+postgres.Literal(role), new(int))
	}
}

// SetUpLogins creates pgsteady's roles and sets the superuser's passwords, as far as they differ.
func SetUpLogins(ctx context.Context, server string, passwords Passwords) error {
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	// A verifier in the log would let its readers test guesses.
	const unlogged = " log_statement=none log_min_duration_statement=-1 log_min_duration_sample=-1 log_min_error_statement=panic"
	connection, err := postgres.Connect(ctx, server+unlogged)
	if err != nil {
		return err
	}
	defer func() { _ = connection.Close(ctx) }()

	var replica, haveRoles bool
	var own, alternate string
	if err := connection.QueryRow(ctx, readLogins).Scan(&replica, &own, &alternate, &haveRoles); err != nil {
		return fmt.Errorf("reading the roles: %w", err)
	}
	haveOwn, haveAlternate := isVerifierOf(own, passwords.Own), isVerifierOf(alternate, passwords.Alternate)
	if replica && (!haveRoles || !haveOwn || !haveAlternate) {
		return errReplica
	}
	if !haveRoles {
		if _, err := connection.Exec(ctx, ownRoles); err != nil {
			return fmt.Errorf("creating pgsteady's roles: %w", err)
		}
	}
	if !haveAlternate {
		if _, err = connection.Exec(ctx, alternateSuperuser); err == nil {
			err = setPassword(ctx, connection, protocol.AlternateSuperuser, passwords.Alternate)
		}
	}
	if !haveOwn && err == nil {
		err = setPassword(ctx, connection, "postgres", passwords.Own)
	}
	if err != nil {
		return fmt.Errorf("setting the superuser's password: %w", err)
	}
	return nil
}

func isVerifierOf(verifier, password string) bool {
	return verifier == "" && password == "" || password != "" && scram.Matches(verifier, password)
}

func setPassword(ctx context.Context, connection *pgx.Conn, role, password string) error {
	if password == "" {
		_, err := connection.Exec(ctx, "ALTER ROLE "+role+" PASSWORD NULL")
		return err
	}
	verifier, err := scram.Verifier(password)
	if err == nil {
		_, err = connection.Exec(ctx, "ALTER ROLE "+role+" LOGIN PASSWORD $1", verifier)
	}
	return err
}
