package pgupgrade

import (
	"context"
	"log/slog"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/jackc/pgx/v5"

	"github.com/pgsteady/pgsteady/internal/postgres"
)

// alteration is a setting made with ALTER SYSTEM.
type alteration struct{ Name, Value string }

func readAlterations(ctx context.Context, server string) (found []alteration, err error) {
	err = session(ctx, server, func(conn *pgx.Conn) error {
		rows, _ := conn.Query(ctx, `SELECT lower(name), setting FROM pg_file_settings
			WHERE sourcefile LIKE '%/postgresql.auto.conf' AND name IS NOT NULL AND setting IS NOT NULL ORDER BY seqno`)
		found, err = pgx.CollectRows(rows, pgx.RowToStructByPos[alteration])
		return err
	})
	return found, err
}

// These point into the old directory's history.
var recoverySetting = regexp.MustCompile(`^(recovery_target.*|primary_conninfo|primary_slot_name|restore_command)$`)

// carryOver writes the alterations that the new version accepts, and logs the names of the others.
func (u upgrade) carryOver(ctx context.Context, alterations []alteration) error {
	var text strings.Builder
	for _, a := range alterations {
		if u.accepts(ctx, a) {
			text.WriteString(postgres.ConfigLine(a.Name, a.Value))
			continue
		}
		text.WriteString("# Left out by the upgrade: " + a.Name + "\n")
		slog.Warn("a setting of postgresql.auto.conf does not carry over", "name", a.Name, "version", u.to.major)
	}
	return os.WriteFile(filepath.Join(u.partial, "postgresql.auto.conf"), []byte(text.String()), 0o600)
}

func (u upgrade) accepts(ctx context.Context, a alteration) bool {
	if recoverySetting.MatchString(a.Name) {
		return false
	}
	if a.Name == "shared_preload_libraries" {
		return u.to.alone(ctx, u.partial, "", a.Name+"="+a.Value) == nil
	}
	_, err := postgres.Run(u.to.local(ctx, "postgres", "-C", "port", "-D", u.partial, "-c", a.Name+"="+a.Value), "")
	return err == nil
}
