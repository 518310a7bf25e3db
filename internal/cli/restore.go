package cli

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/pgsteady/pgsteady/internal/cli/colour"
	"github.com/pgsteady/pgsteady/internal/cli/request"
	"github.com/pgsteady/pgsteady/internal/protocol"
)

type restoreFlags struct {
	requestFlags

	target      protocol.Target
	time, copy  string
	yes, cancel bool
}

func restoreCommand() *cobra.Command {
	var f restoreFlags
	command := &cobra.Command{
		Use:   "restore CLUSTER (--time TIME | --backup NAME | --lsn POSITION)",
		Short: "Rewind a cluster in place, or restore a copy beside it",
		Long: "Check the target, ask, and have each member restore beside its data while that serves. Then all stop for some\n" +
			"seconds, and start on the restored data. Names, Secrets and passwords stay, and the command prints how to undo it.\n" +
			"Until the members have stopped, a timeout or Ctrl-C withdraws the request.",
		Example: "  pgsteady restore shop --time 2026-01-31T12:00:00Z\n  pgsteady restore shop --backup before-migration --to shop-copy",
	}
	flags := command.Flags()
	flags.StringVar(&f.time, "time", "", "every commit up to this `time`, with its zone")
	flags.StringVar(&f.target.Backup, "backup", "", "the end of a backup, by its label or the `name` of its PostgresBackup")
	flags.StringVar(&f.target.LSN, "lsn", "", "all WAL before this `position`, such as 0/3000060")
	flags.StringVar(&f.copy, "to", "", "create a cluster of this `name`, and leave the original alone; without a target it gets the latest state")
	flags.BoolVar(&f.yes, "yes", false, "do not ask")
	flags.BoolVar(&f.cancel, "cancel", false, "withdraw the request of a command that no longer runs")
	command.MarkFlagsMutuallyExclusive("time", "backup", "lsn", "cancel")
	command.MarkFlagsMutuallyExclusive("to", "cancel")
	command.PreRunE = func(*cobra.Command, []string) error { return f.check() }
	return f.asking(command, 24*time.Hour, func(ctx context.Context, r request.Requester) (string, error) {
		switch {
		case f.cancel:
			return r.CancelRestore(ctx)
		case f.copy != "":
			return r.RestoreCopy(ctx, f.target, f.copy)
		}
		return r.Restore(ctx, f.target, func(from protocol.Backup) error { return f.confirm(command, r.Cluster, from) })
	})
}

// timeLayouts are RFC 3339, and what PostgreSQL prints. Each has a zone, since hours of commits hang on that.
var timeLayouts = []string{time.RFC3339, "2006-01-02 15:04:05Z07:00", "2006-01-02 15:04:05Z07", "2006-01-02 15:04:05 Z07:00", "2006-01-02 15:04:05 UTC"}

func parseTime(flag, text string) (time.Time, error) {
	for _, layout := range timeLayouts {
		if when, err := time.Parse(layout, strings.ToUpper(strings.TrimSpace(text))); err == nil && !when.IsZero() {
			return when.UTC(), nil
		}
	}
	return time.Time{}, fmt.Errorf("%s %s: give a date, a time with seconds, and a zone, as in 2026-01-31T12:00:00Z or '2026-01-31 13:00:00+01'", flag, text)
}

func (f *restoreFlags) check() (err error) {
	if f.time != "" {
		f.target.Time, err = parseTime("--time", f.time)
	}
	switch {
	case err != nil:
		return err
	case f.target.Time.After(time.Now()):
		return fmt.Errorf("--time %s: that is in the future", f.time)
	case f.target.LSN != "" && !regexp.MustCompile(`^[0-9A-Fa-f]{1,8}/[0-9A-Fa-f]{1,8}$`).MatchString(f.target.LSN):
		return fmt.Errorf("--lsn %s: give a position such as 0/3000060", f.target.LSN)
	case f.target == protocol.Target{} && f.copy == "" && !f.cancel:
		return errors.New("give a target with --time, --backup or --lsn; pgsteady backups shows what there is")
	}
	return nil
}

func (f *restoreFlags) confirm(command *cobra.Command, name client.ObjectKey, from protocol.Backup) error {
	if f.yes {
		return nil
	}
	question := fmt.Sprintf("Postgres %s goes back to %s, from the backup %s of %s.\n%s", name, f.target, from.Label, from.Stop.Format(time.RFC3339),
		colour.For(command.ErrOrStderr()).Red("All its databases lose every later commit, and clients are cut off for some seconds."))
	return confirm(command, question, name.Name, "restore it")
}
