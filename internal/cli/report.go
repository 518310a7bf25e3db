package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"time"

	"github.com/spf13/cobra"

	"github.com/pgsteady/pgsteady/internal/cli/colour"
	"github.com/pgsteady/pgsteady/internal/cli/overview"
	"github.com/pgsteady/pgsteady/internal/cli/report"
)

type reportFlags struct {
	kubeFlags

	version, file string
	lines         int64
}

func reportCommand(version string) *cobra.Command {
	f := reportFlags{version: version}
	command := &cobra.Command{
		Use:   "report CLUSTER",
		Short: "Write one archive for a bug report, with no secret in it",
		Long: "Collect a cluster's resources, objects, events, status, versions and logs, and the operator's log. Passwords, keys,\n" +
			"the values of variables and the text of SQL statements are masked. What cannot be collected is listed in the archive.",
		Example:           "  pgsteady report shop\n  pgsteady report shop -o shop.tar.gz --tail 50000",
		Args:              oneCluster,
		ValidArgsFunction: f.completing(clusterNames),
		RunE:              f.connected(f.run),
	}
	command.Flags().StringVarP(&f.file, "output", "o", "", "a new `file`, or - for standard output (default: CLUSTER-report-TIME.tar.gz)")
	command.Flags().Int64Var(&f.lines, "tail", 10000, "how many of the last `lines` of each log to take")
	return f.attachTo(command)
}

func (f *reportFlags) run(command *cobra.Command, c *connection, args []string) error {
	r := &report.Report{
		Client: c.client, Server: c.server, Cluster: c.key(args[0]), Version: f.version, Lines: f.lines, Progress: progressOf(command),
		Overview: func(ctx context.Context) (overview.Overview, error) { return c.overview(ctx, args[0]) },
	}
	switch out := command.OutOrStdout(); {
	case f.lines < 1:
		return fmt.Errorf("--tail %d: give at least 1", f.lines)
	case f.file == "-" && colour.IsScreen(out):
		return errors.New("an archive is not for a terminal; redirect it, or give a file")
	case f.file == "-":
		return r.Write(command.Context(), out)
	}
	name := cmp.Or(f.file, args[0]+"-report-"+time.Now().UTC().Format("20060102-150405")+".tar.gz")
	file, err := os.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return err
	}
	if err := errors.Join(r.Write(command.Context(), file), file.Close()); err != nil {
		return errors.Join(err, os.Remove(name))
	}
	if len(r.Missing) > 0 {
		command.PrintErrf("Its missing.txt lists what is not in it (%d).\n", len(r.Missing))
	}
	_, err = fmt.Fprintln(command.OutOrStdout(), name)
	return err
}
