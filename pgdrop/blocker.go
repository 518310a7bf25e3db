package pgdrop

import (
	"context"
	"errors"
	"fmt"
	"strconv"
	"strings"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"

	"github.com/pgsteady/pgsteady/internal/postgres"
	"github.com/pgsteady/pgsteady/internal/postgres/pgsession"
)

// Kind says what sort of thing blocks a drop.
type Kind string

// The kinds of blocker, and what [Blocker.Name] holds for each.
const (
	ReplicationSlot     Kind = "ReplicationSlot"     // an active logical slot's name
	PreparedTransaction Kind = "PreparedTransaction" // its identifier
	Subscription        Kind = "Subscription"        // its name
	Session             Kind = "Session"             // the process and role of one that cannot be ended
	Lock                Kind = "Lock"                // who holds it, as far as is known
	MissingRight        Kind = "MissingRight"        // what the administrator may not do
	OwnedObject         Kind = "OwnedObject"         // an object that has no heir
	SecurityDefiner     Kind = "SecurityDefiner"     // a routine that would gain its heir's rights
	Dependency          Kind = "Dependency"          // something else that still refers to the role
	ClosedDatabase      Kind = "ClosedDatabase"      // a database that refers to the role and takes no more connections
	Protected           Kind = "Protected"           // a system database, or the administrator's own database or login
)

var advice = map[Kind]string{
	ReplicationSlot:     "replication slot %q is in use%s: stop its consumer",
	PreparedTransaction: "prepared transaction %q is open%s: end it with COMMIT PREPARED or ROLLBACK PREPARED",
	Subscription:        "subscription %q exists%s: remove it with DROP SUBSCRIPTION",
	Session:             "%s is connected%s and the administrator cannot end it: disconnect it",
	Lock:                "%s holds a lock%s: let its transaction finish, or end it",
	MissingRight:        "the administrator lacks a right (%s)%s: grant it, or finish the drop as a superuser",
	OwnedObject:         "the role owns %s%s, which has no heir: give it another owner, or drop it",
	SecurityDefiner:     "the role owns SECURITY DEFINER %s%s, which would run with a new owner's rights: choose its owner, or drop it",
	Dependency:          "%s%s still refers to the role: revoke or remove that",
	ClosedDatabase:      "database %q%s refers to the role and takes no more connections: allow them, or drop that database",
	Protected:           "%q%s belongs to the server or its administrator and is never dropped",
}

// Blocker is one thing that stands in the way of a drop.
type Blocker struct {
	Kind Kind
	Name string
	// Database is where it is, or "" if it belongs to the whole server.
	Database string
}

// String names the blocker and says what to do about it.
func (b Blocker) String() string {
	place := ""
	if b.Database != "" {
		place = " in database " + strconv.Quote(b.Database)
	}
	return fmt.Sprintf(advice[b.Kind], b.Name, place)
}

// BlockedError lists what blocks a drop: at least one thing, and not always everything.
type BlockedError struct {
	Blockers []Blocker
}

func (e *BlockedError) Error() string {
	var lines []string
	for _, blocker := range e.Blockers {
		lines = append(lines, blocker.String())
	}
	return strings.Join(lines, "; ")
}

func blocked(blockers ...Blocker) error {
	if len(blockers) == 0 {
		return nil
	}
	return &BlockedError{Blockers: blockers}
}

// blockedByRows fails with the blockers that a query found.
func blockedByRows(rows pgx.Rows, err error) error {
	blockers, err := postgres.Rows[Blocker](rows, err)
	if err != nil {
		return fmt.Errorf("look for blockers: %w", err)
	}
	return blocked(blockers...)
}

// asBlocker turns the server's refusals into blockers, and passes other errors on.
func asBlocker(err error, database string) error {
	failure, ok := errors.AsType[*pgconn.PgError](err)
	if !ok {
		return err
	}
	if pgsession.LostRace(err) {
		return blocked(Blocker{Lock, "another session", database})
	}
	switch failure.Code {
	case pgsession.InsufficientPrivilege:
		return blocked(Blocker{MissingRight, failure.Message, database})
	case pgsession.LockNotAvailable, pgsession.Deadlock:
		return blocked(Blocker{Lock, "another session", database})
	case pgsession.ObjectInUse:
		return blocked(Blocker{Session, "another session", database})
	case pgsession.DependentObjects:
		return blocked(Blocker{Dependency, strings.ReplaceAll(failure.Detail, "\n", ", "), database})
	}
	return err
}

func endSessions(ctx context.Context, conn *pgx.Conn, database, role string) error {
	protected, err := pgsession.End(ctx, conn, database, role)
	if err != nil {
		return err
	}
	var blockers []Blocker
	for _, session := range protected {
		blockers = append(blockers, Blocker{Session, fmt.Sprintf("process %d of role %q", session.PID, session.Role), session.Database})
	}
	return blocked(blockers...)
}

// nameLockHolders replaces a lock timeout with those who hold locks on the database or the role,
// or on the role's tables in this database. It returns any other error as it is.
func nameLockHolders(ctx context.Context, conn *pgx.Conn, cause error, databaseOID, roleOID uint32) error {
	if pgsession.State(cause) != pgsession.LockNotAvailable {
		return cause
	}
	// A prepared transaction's locks have no process, and are tied to it by its own transaction lock.
	holders, err := postgres.Rows[Blocker](conn.Query(ctx, `
		WITH locks AS MATERIALIZED (SELECT * FROM pg_locks WHERE granted AND pid IS DISTINCT FROM pg_backend_pid())
		SELECT DISTINCT CASE WHEN l.pid IS NULL THEN 'PreparedTransaction' ELSE 'Lock' END,
		       coalesce(x.gid, format('process %s of role "%s"', l.pid, a.usename)), coalesce(x.database, a.datname, '')
		FROM locks l
		LEFT JOIN pg_stat_activity a ON a.pid = l.pid
		LEFT JOIN (locks own JOIN pg_prepared_xacts x ON x.transaction = own.transactionid)
		       ON l.pid IS NULL AND own.virtualtransaction = l.virtualtransaction
		WHERE (l.classid, l.objid) IN (('pg_database'::regclass, $1::oid), ('pg_authid'::regclass, $2::oid))
		   OR l.database = (SELECT oid FROM pg_database WHERE datname = current_database())
		      AND l.relation IN (SELECT oid FROM pg_class WHERE relowner = $2::oid)
		ORDER BY 2 LIMIT 10`, databaseOID, roleOID))
	if err != nil || len(holders) == 0 {
		return cause
	}
	return blocked(holders...)
}
