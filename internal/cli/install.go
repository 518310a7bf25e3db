package cli

import (
	"errors"
	"io"
	"os"
	"path/filepath"

	"github.com/spf13/cobra"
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
	agent, err := os.Open(program)
	if err != nil {
		return err
	}
	defer func() { _ = agent.Close() }()
	installed, err := os.OpenFile(filepath.Join(dir, "pgsteady"), os.O_CREATE|os.O_WRONLY|os.O_TRUNC, 0o755)
	if err != nil {
		return err
	}
	_, err = io.Copy(installed, agent)
	// This file must exist before it can be mounted. The agent fills it, perhaps under another uid of the same group.
	passwd := filepath.Join(dir, "passwd")
	return errors.Join(err, installed.Close(), os.WriteFile(passwd, nil, 0o600), os.Chmod(passwd, 0o664))
}
