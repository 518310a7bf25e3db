package cli

import (
	"errors"
	"os"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/pgsteady/pgsteady/internal/postgres"
)

// installCommand is "member install", which the init container of each pod runs in the operator's image.
// It is the entry point's command, so that the pod's template works with any --agent-image.
func installCommand() *cobra.Command {
	member := &cobra.Command{Use: "member", Hidden: true}
	member.AddCommand(&cobra.Command{
		Use:   "install DIR",
		Short: "Copy pgsteady-agent, from beside this program, into a shared volume",
		Args:  cobra.ExactArgs(1),
		RunE: func(_ *cobra.Command, args []string) error {
			self, err := os.Executable()
			if err != nil {
				return err
			}
			return installAgent(filepath.Join(filepath.Dir(self), "pgsteady-agent"), args[0])
		},
	})
	return member
}

// installAgent writes the files that rules/postgres/pod.cue expects in /pgsteady/bin.
func installAgent(program, dir string) error {
	err := postgres.CopyFile(program, filepath.Join(dir, "pgsteady"), 0o755)
	// This file must exist before it can be mounted. The agent fills it, perhaps under another uid of the same group.
	passwd := filepath.Join(dir, "passwd")
	return errors.Join(err, os.WriteFile(passwd, nil, 0o600), os.Chmod(passwd, 0o664))
}
