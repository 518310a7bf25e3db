package agent

import (
	"context"
	"fmt"
	"os"

	"github.com/spf13/cobra"

	"github.com/pgsteady/pgsteady/internal/agent/member"
	"github.com/pgsteady/pgsteady/internal/protocol"
)

// repositoryCommand answers pgsteady backups and pgsteady restore, as JSON on one line.
func repositoryCommand() *cobra.Command {
	command := &cobra.Command{Use: "repository", Short: "Read the cluster's repository"}
	command.AddCommand(&cobra.Command{
		Use: "list", Short: "List its backups and spans", Args: cobra.NoArgs,
		RunE: func(command *cobra.Command, _ []string) error {
			inventory, err := member.Inventory(command.Context())
			return answer(command, &inventory, err)
		},
	}, &cobra.Command{
		Use: "locate TARGET", Short: "Find the backup that leads to a target, given as JSON", Args: cobra.ExactArgs(1),
		RunE: func(command *cobra.Command, args []string) error {
			backup, err := member.DataDir(os.Getenv("PGDATA")).Locate(command.Context(), protocol.DecodeOrZero[protocol.Target](args[0]))
			return answer(command, &backup, err)
		},
	})
	return command
}

func answer[T any](command *cobra.Command, value *T, err error) error {
	if err == nil {
		_, err = fmt.Fprintln(command.OutOrStdout(), protocol.Encode(value))
	}
	return err
}

func drillCommand() *cobra.Command {
	var drill member.Drill
	command := &cobra.Command{Use: "drill", Short: "Run inside the Job of a drill"}
	command.AddCommand(
		jobStep("restore", "Restore the latest state", func(ctx context.Context) (string, error) { return "", drill.Restore(ctx) }),
		jobStep("check", "Check the restored data", drill.Check))
	flags := command.PersistentFlags()
	flags.StringVar((*string)(&drill.Data), "data", "", "the data directory, named for its version")
	flags.StringVar(&drill.Database, "database", "", "where the query runs")
	flags.StringVar(&drill.Query, "query", "", "what must give true")
	flags.StringVar(&drill.Preload, "preload", "", "shared_preload_libraries")
	return command
}
