package member

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"
	corev1 "k8s.io/api/core/v1"

	"github.com/pgsteady/pgsteady/internal/agent/inpod"
	"github.com/pgsteady/pgsteady/internal/patroni"
	"github.com/pgsteady/pgsteady/internal/postgres"
	"github.com/pgsteady/pgsteady/internal/postgres/collation"
	"github.com/pgsteady/pgsteady/internal/protocol"
)

// takeoverDuty is empty unless this member leads.
type takeoverDuty struct {
	protocol.Takeover

	role string
}

func (a *agent) takeoverDuty() takeoverDuty {
	status := patroni.StatusOf(a.self.get())
	if order := protocol.Decode[protocol.Takeover]([]byte(a.orders.get().Data[protocol.TakeoverKey])); order != nil && status.Leads() && status.Running() {
		return takeoverDuty{*order, status.Role}
	}
	return takeoverDuty{}
}

func (a *agent) takeOver(ctx context.Context) {
	for ctx.Err() == nil {
		duty := a.takeoverDuty()
		onDuty, end := context.WithCancel(ctx)
		go func() {
			a.self.await(onDuty, func(*corev1.Pod) bool { return a.takeoverDuty() != duty })
			end()
		}()
		for onDuty.Err() == nil {
			report, err := a.meet(onDuty, duty)
			if err != nil && onDuty.Err() == nil {
				slog.Warn("the takeover is held up", "error", err)
				report = protocol.TakeoverStatus{ID: duty.ID, Problem: postgres.OneLine(err.Error(), 500)}
			}
			if a.status.update(func(b *protocol.InstanceStatus) { b.Takeover = report }); err == nil {
				break
			}
			inpod.Pause(onDuty, retryDelay)
		}
		<-onDuty.Done()
	}
}

func (a *agent) meet(ctx context.Context, duty takeoverDuty) (report protocol.TakeoverStatus, err error) {
	report.ID = duty.ID
	switch {
	case duty.Tidy != "" && duty.role == patroni.Primary:
		err = postgres.EachDatabase(ctx, localServer, func(conn *pgx.Conn) error { return conn.PgConn().Exec(ctx, duty.Tidy).Close() })
		report.IsTidy = err == nil
	case duty.Tidy != "" || duty.role != patroni.StandbyLeader:
	case duty.Stop:
		err = withSource(ctx, func(source *pgx.Conn) error { return a.stopSource(ctx, source, duty.Replicas) })
		report.HasAll = err == nil
	default:
		if err = requireRebuildable(ctx); err == nil {
			err = withSource(ctx, func(source *pgx.Conn) error { return prepareSource(ctx, source) })
		}
		report.IsPrepared = err == nil
	}
	return report, err
}

// requireRebuildable foresees what would keep the promoted member out of its Service.
func requireRebuildable(ctx context.Context) error {
	uses, err := collation.Uses(ctx, localServer)
	for _, use := range collation.Stale(uses) {
		if len(use.Partitioned) > 0 {
			return fmt.Errorf("this image may sort the bounds of the partitions of %s otherwise, in database %q", strings.Join(use.Partitioned, ", "), use.Database)
		}
	}
	return err
}

// withSource logs in as the superuser, whose password the cluster has taken over.
func withSource(ctx context.Context, use func(*pgx.Conn) error) error {
	source := readConfig[protocol.StandbySource](protocol.StandbyFile)
	_, passwords, err := mountedPasswords()
	if source == nil || err != nil {
		return errors.Join(err, errors.New("the login has not reached this pod"))
	}
	server := "user=postgres dbname=postgres connect_timeout=5 target_session_attrs=primary host=" + source.Host + " port=" + strconv.Itoa(source.Port)
	return postgres.Session(ctx, postgres.With(server, "password", passwords.Own), use)
}

// prepareSource does beforehand what would add to the time without writes. With pgsteady's roles, the poolers get ready.
func prepareSource(ctx context.Context, source *pgx.Conn) error {
	slots, err := postgres.Column[string](source.Query(ctx, "SELECT slot_name::text FROM pg_replication_slots WHERE slot_type = 'logical' AND NOT temporary ORDER BY 1"))
	if err != nil {
		return err
	}
	if len(slots) > 0 {
		return fmt.Errorf("these logical slots would be lost, so let their consumers catch up, and drop them: %s", strings.Join(slots, ", "))
	}
	if _, err := source.Exec(ctx, ownRoles); err != nil {
		return fmt.Errorf("creating pgsteady's roles: %w", err)
	}
	_, err = source.Exec(ctx, "CHECKPOINT")
	return err
}

var shutdownRecord = regexp.MustCompile(`lsn: ([0-9A-F]+/[0-9A-F]+), .* desc: CHECKPOINT_SHUTDOWN`)

// stopSource returns once this member and its replicas have the source's last record. The source's Patroni must be paused.
func (a *agent) stopSource(ctx context.Context, source *pgx.Conn, replicas int) error {
	var start, timeline string
	if err := source.QueryRow(ctx, "SELECT at::text, ('x' || left(pg_walfile_name(at), 8))::bit(32)::int::text FROM pg_current_wal_flush_lsn() at").Scan(&start, &timeline); err != nil {
		return err
	}
	// A fast shutdown, which can end this session before it has answered.
	_, err := source.Exec(ctx, "COPY (SELECT WHERE false) TO PROGRAM 'kill -INT $(head -n 1 postmaster.pid)'")
	slog.Info("the old primary is told to shut down", "answer", err)
	var last [][]byte
	for ; last == nil && ctx.Err() == nil; inpod.Pause(ctx, 50*time.Millisecond) {
		// It fails where the WAL ends.
		dump, _ := postgres.Command(ctx, "pg_waldump", "--path="+a.data.path("pg_wal"), "--timeline="+timeline, "--start="+start, "--rmgr=XLOG").Output()
		last = shutdownRecord.FindSubmatch(dump)
	}
	for isEverywhere := false; !isEverywhere && ctx.Err() == nil; inpod.Pause(ctx, 10*time.Millisecond) {
		const hasRecord = "SELECT pg_last_wal_receive_lsn() > $1 AND count(DISTINCT application_name) >= $2 FROM pg_stat_replication WHERE flush_lsn > $1 AND starts_with(application_name, $3)"
		if err := postgres.Session(ctx, localServer, func(conn *pgx.Conn) error {
			return conn.QueryRow(ctx, hasRecord, string(last[1]), replicas, a.cluster+"-").Scan(&isEverywhere)
		}); err != nil {
			return err
		}
	}
	return ctx.Err()
}
