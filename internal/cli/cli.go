// Package cli has the commands of the pgsteady program.
package cli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"runtime"
	"runtime/debug"
	"syscall"

	"github.com/spf13/cobra"
	"k8s.io/client-go/util/exec"
)

// Main runs the command line, and returns the exit status. version is empty unless the linker set it.
func Main(version string) int {
	if build, ok := debug.ReadBuildInfo(); ok && version == "" {
		version = build.Main.Version
	}
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	if command, err := asInvoked(rootCommand(version), os.Args).ExecuteContextC(ctx); err != nil {
		return exitStatus(command, err)
	}
	return 0
}

func exitStatus(command *cobra.Command, err error) int {
	switch ofPsql, isOfPsql := errors.AsType[exec.ExitError](err); {
	case isOfPsql:
		return ofPsql.ExitStatus()
	case command.Name() == "plan" && !errors.Is(err, errFinding):
		return planErrorStatus
	}
	return 1
}

func rootCommand(version string) *cobra.Command {
	root := &cobra.Command{
		Use:          "pgsteady",
		Short:        "Run PostgreSQL on Kubernetes",
		SilenceUsage: true,
	}
	root.AddCommand(operatorCommand(version), renderCommand(), planCommand(version), convertCommand(), takeoverCommand(), versionCommand(version), installCommand())
	root.AddCommand(everydayCommands(version)...)
	root.AddCommand(reinitCommand(), fenceCommand())
	return root
}

func versionCommand(version string) *cobra.Command {
	return &cobra.Command{
		Use:   "version",
		Short: "Print the version",
		Args:  cobra.NoArgs,
		RunE: func(command *cobra.Command, _ []string) error {
			_, err := fmt.Fprintf(command.OutOrStdout(), "pgsteady %s (%s %s/%s)\n", version, runtime.Version(), runtime.GOOS, runtime.GOARCH)
			return err
		},
	}
}
