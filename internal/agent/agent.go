// Package agent has the commands of pgsteady-agent, which runs in members, poolers and the Jobs of a
// major upgrade. Only the rules and Patroni call them.
package agent

import (
	"context"
	"errors"
	"os"
	"os/signal"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/pgsteady/pgsteady/internal/agent/pgupgrade"
)

// Main runs the command line, and returns the exit status.
func Main() int {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	root := &cobra.Command{Use: "pgsteady-agent", Short: "Run inside the pods of a cluster", SilenceUsage: true}
	root.AddCommand(memberCommand(), poolerCommand(), upgradeCommand())
	switch err := root.ExecuteContext(ctx); {
	case errors.Is(err, pgupgrade.ErrRefused):
		return refusedStatus
	case err != nil:
		return 1
	}
	return 0
}
