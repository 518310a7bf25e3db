package agent

import (
	"github.com/spf13/cobra"

	"github.com/pgsteady/pgsteady/internal/agent/pooler"
)

func poolerCommand() *cobra.Command {
	var role, service string
	command := &cobra.Command{
		Use: "pooler", Short: "Run PgBouncer inside a pooler's pod", Args: cobra.NoArgs,
		RunE: func(command *cobra.Command, _ []string) error { return pooler.Run(command.Context(), role, service) },
	}
	command.Flags().StringVar(&role, "role", "", "primary or replica")
	command.Flags().StringVar(&service, "service", "", "the Service of the members that have this role")
	return command
}
