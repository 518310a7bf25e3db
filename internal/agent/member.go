package agent

import (
	"os"

	"github.com/spf13/cobra"

	"github.com/pgsteady/pgsteady/internal/agent/member"
)

func memberCommand() *cobra.Command {
	command := &cobra.Command{Use: "member", Short: "Run inside a member's pod"}
	command.AddCommand(
		&cobra.Command{
			Use:   "run",
			Short: "Pass the start-up check, then run Patroni",
			Args:  cobra.NoArgs,
			RunE:  func(command *cobra.Command, _ []string) error { return member.Run(command.Context()) },
		},
		&cobra.Command{
			Use:   "save-wal -- ARGS",
			Short: "Keep the WAL that pg_rewind would discard, given its arguments",
			RunE: func(command *cobra.Command, args []string) error {
				return member.DataDir(os.Getenv("PGDATA")).SaveDiverged(command.Context(), args)
			},
		},
		cloneCommand())
	return command
}

func cloneCommand() *cobra.Command {
	var dir, source string
	command := &cobra.Command{
		Use:   "clone",
		Short: "Copy the primary's data, as Patroni's method of creating a replica",
		// Patroni also passes the scope and the role.
		FParseErrWhitelist: cobra.FParseErrWhitelist{UnknownFlags: true},
		RunE: func(command *cobra.Command, _ []string) error {
			return member.DataDir(dir).Clone(command.Context(), source)
		},
	}
	command.Flags().StringVar(&dir, "datadir", "", "the data directory to create")
	command.Flags().StringVar(&source, "connstring", "", "the server to copy")
	return command
}
