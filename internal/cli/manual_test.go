package cli

import (
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/pgsteady/pgsteady/internal/testing/doctest"
	"github.com/pgsteady/pgsteady/internal/testing/kubetest"
)

// needNoCluster are run, if the files that they name are in this repository.
var needNoCluster = []string{"render", "version", "completion"}

func TestEveryCommandInTheManualIsAccepted(t *testing.T) {
	t.Chdir(kubetest.Root())
	for _, written := range doctest.CommandsOf(t, "pgsteady") {
		t.Run(written.String(), func(t *testing.T) {
			root := rootCommand(testVersion)
			root.InitDefaultCompletionCmd()
			root.InitDefaultHelpCmd()
			command, args, err := root.Find(written.Args)
			require.NoError(t, err)
			command.InitDefaultHelpFlag()
			require.NoError(t, command.ParseFlags(args))
			if written.Mention && command.Flags().NArg() == 0 || command.Flags().Changed("help") {
				return
			}
			require.True(t, command.Runnable(), "%s has no such subcommand", command.CommandPath())
			require.NoError(t, command.ValidateArgs(command.Flags().Args()))
			require.NoError(t, command.ValidateRequiredFlags())
			require.NoError(t, command.ValidateFlagGroups())
			if slices.Contains(needNoCluster, written.Args[0]) && !slices.ContainsFunc(written.Args, isReadersOwn) {
				output(t, "", written.Args...)
			}
		})
	}
}

func isReadersOwn(argument string) bool {
	return argument == "-" || strings.ContainsAny(argument, "./") && !strings.HasPrefix(argument, "deploy/")
}
