package member

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"strings"
	"sync/atomic"

	"k8s.io/apimachinery/pkg/util/wait"

	"github.com/pgsteady/pgsteady/internal/agent/podlog"
	"github.com/pgsteady/pgsteady/internal/postgres"
	"github.com/pgsteady/pgsteady/internal/protocol"
)

// postgresLogDir is the log_directory that launch.py gives PostgreSQL.
const postgresLogDir = "/tmp/postgres-log"

// logs are the pipes that lead into the container's log, and the last errors that came through them.
type logs struct {
	// patroniOutput is also PostgreSQL's, until its collector runs.
	patroniOutput, patroniRecords, exporterOutput *os.File
	postgresError, patroniError                   atomic.Pointer[string]
}

func (l *logs) open(log *podlog.Log) error {
	log.Watch(l.remember)
	var failures [4]error
	l.patroniOutput, failures[0] = log.Pipe(podlog.Text("patroni"))
	l.patroniRecords, failures[1] = log.Pipe(podlog.Patroni)
	l.exporterOutput, failures[2] = log.Pipe(podlog.Text("postgres_exporter"))
	failures[3] = log.CollectPostgres(postgresLogDir)
	return errors.Join(failures[:]...)
}

const longestError = 500

func (l *logs) remember(record podlog.Record) {
	switch {
	case record.Logger == "postgres" && endsServer(record):
		text := strings.TrimSuffix(record.Message+": "+record.Field("detail"), ": ")
		l.postgresError.Store(new(postgres.OneLine(text, longestError)))
	case record.Logger == "patroni" && record.Level == slog.LevelError:
		// The last line of a traceback is its exception.
		l.patroniError.Store(new(postgres.OneLine(record.Message[strings.LastIndexByte(record.Message, '\n')+1:], longestError)))
	case record.Logger == "patroni" && strings.HasPrefix(record.Message, "no action"):
		l.patroniError.Store(nil)
	}
}

// endsServer tells the server's own failures from those that end one session.
func endsServer(record podlog.Record) bool {
	process := record.Field("backend_type")
	switch {
	case record.Field("error_severity") == "PANIC":
		return true
	case process == "postmaster" && strings.Contains(record.Message, "was terminated by signal 9"):
		return true // That is how a lack of memory shows, if the kernel spares the rest of the container.
	}
	return record.Level == slog.LevelError && (process == "postmaster" || process == "startup" || process == "") &&
		!strings.HasPrefix(record.Message, "the database system is ")
}

// explain adds what Patroni last complained of to the error with which it ended.
func (l *logs) explain(err error) error {
	if last := l.patroniError.Load(); last != nil && errors.Is(err, errPatroniEnded) {
		return fmt.Errorf("%w: %s", err, *last)
	}
	return err
}

// reportPostgresError runs for as long as Patroni does, which tries again and again to start PostgreSQL.
func (a *agent) reportPostgresError(ctx context.Context) {
	var wasUp bool
	wait.UntilWithContext(ctx, func(ctx context.Context) {
		_, runs := a.data.postmaster()
		isUp, failure := runs && a.data.takesConnections(), a.status.read().PostgresError
		switch {
		// A server can take connections for a moment before it fails again.
		case isUp && wasUp, a.data.isAbsent():
			a.logs.postgresError.Store(nil)
			failure = ""
		case !isUp:
			failure = *cmp.Or(a.logs.postgresError.Load(), new(""))
		}
		// Patroni does not even try to start a server whose control file it cannot read.
		if failure == "" && !runs && !a.data.isAbsent() {
			if _, err := a.data.readControl(ctx); err != nil && ctx.Err() == nil {
				failure = postgres.OneLine(err.Error(), longestError)
			}
		}
		wasUp = isUp
		a.status.update(func(b *protocol.InstanceStatus) { b.PostgresError = failure })
	}, surveyPeriod)
	a.logs.postgresError.Store(nil)
	a.status.update(func(b *protocol.InstanceStatus) { b.PostgresError = "" })
}
