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

	"github.com/pgsteady/pgsteady/internal/agent/inpod"
	"github.com/pgsteady/pgsteady/internal/postgres"
	"github.com/pgsteady/pgsteady/internal/postgres/scram"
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
	(SELECT count(*) = 4 FROM pg_authid WHERE rolcanlogin AND CASE rolname
		WHEN 'pgsteady' THEN rolsuper
		WHEN 'pgsteady_replication' THEN rolreplication
		WHEN 'pgsteady_monitor' THEN NOT rolsuper AND pg_has_role(oid, 'pg_monitor', 'USAGE')
		WHEN 'pgsteady_pooler' THEN NOT rolsuper AND has_function_privilege(oid, to_regprocedure('pgsteady.pooler_login(text)'), 'EXECUTE')
	END)
FROM pg_authid WHERE rolname = 'postgres'`

// keepLogins makes the mounted password that of the superuser, whichever of the two has changed.
func (a *agent) keepLogins(ctx context.Context) {
	var working, complaint string
	var checked time.Time
	for ; ctx.Err() == nil; inpod.Pause(ctx, loginsPeriod) {
		password, err := os.ReadFile(filepath.Join(inpod.SecretsDir, "superuser-password"))
		if err == nil && string(password) == working && time.Since(checked) < loginsRecheck {
			continue
		}
		if status, statusErr := a.health.patroni.Status(ctx); statusErr != nil || !status.Running() {
			continue
		}
		if err == nil {
			err = SetUpLogins(ctx, localServer, string(password))
		}
		if err == nil {
			working, checked = string(password), time.Now()
			a.health.loginsWork.Store(true)
		} else if !errors.Is(err, errReplica) && err.Error() != complaint {
			complaint = err.Error()
			slog.Warn("cannot set up logins", "error", err)
		}
	}
}

// SetUpLogins creates pgsteady's roles and sets the superuser's password, as far as they differ.
func SetUpLogins(ctx context.Context, server, password string) error {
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
	var verifier string
	if err := connection.QueryRow(ctx, readLogins).Scan(&replica, &verifier, &haveRoles); err != nil {
		return fmt.Errorf("reading the roles: %w", err)
	}
	havePassword := scram.Matches(verifier, password)
	if replica && (!haveRoles || !havePassword) {
		return errReplica
	}
	if !haveRoles {
		if _, err := connection.Exec(ctx, ownRoles); err != nil {
			return fmt.Errorf("creating pgsteady's roles: %w", err)
		}
	}
	if havePassword {
		return nil
	}
	if verifier, err = scram.Verifier(password); err == nil {
		_, err = connection.Exec(ctx, "ALTER ROLE postgres PASSWORD $1", verifier)
	}
	if err != nil {
		return fmt.Errorf("setting the superuser's password: %w", err)
	}
	return nil
}
