package cli

import (
	"path/filepath"
	"regexp"
	"strings"

	"github.com/spf13/cobra"
)

// asInvoked fits the commands to the name that the program was started by. kubectl runs
// kubectl-pgsteady for a plugin's commands, and kubectl_complete-pgsteady to complete them.
func asInvoked(root *cobra.Command, commandLine []string) *cobra.Command {
	args := commandLine[1:]
	switch strings.TrimSuffix(filepath.Base(commandLine[0]), ".exe") {
	case "kubectl_complete-pgsteady":
		args = append([]string{cobra.ShellCompRequestCmd}, args...)
		fallthrough
	case "kubectl-pgsteady":
		root.Annotations = map[string]string{cobra.CommandDisplayNameAnnotation: "kubectl pgsteady"}
		root.CompletionOptions.DisableDefaultCmd = true // That is kubectl's to do.
		rewordExamples(root)
	}
	root.SetArgs(args)
	return root
}

var ownName = regexp.MustCompile(`(?m)(^ *|\| )pgsteady `)

func rewordExamples(command *cobra.Command) {
	command.Example = ownName.ReplaceAllString(command.Example, "${1}kubectl pgsteady ")
	for _, child := range command.Commands() {
		rewordExamples(child)
	}
}
