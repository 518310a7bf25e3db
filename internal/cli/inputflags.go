package cli

import (
	"errors"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/pgsteady/pgsteady/internal/kube/manifest"
)

// inputFlags name manifests as kubectl's do.
type inputFlags struct{ manifest.Input }

func (f *inputFlags) addTo(flags *pflag.FlagSet) {
	flags.StringArrayVarP(&f.Files, "filename", "f", nil, "a `file` or directory of manifests, or - for standard input")
	flags.BoolVarP(&f.Recursive, "recursive", "R", false, "read the subfolders of each directory too")
	flags.StringArrayVarP(&f.Kustomizations, "kustomize", "k", nil, "a `directory` with a kustomization to build")
}

func (f *inputFlags) isEmpty() bool { return len(f.Files)+len(f.Kustomizations) == 0 }

// read says on standard error what it leaves out, and returns that too.
func (f *inputFlags) read(command *cobra.Command) (documents []manifest.Document, notes []string, err error) {
	if f.isEmpty() {
		return nil, nil, errors.New("give a manifest with -f FILE, -f - for standard input, or -k DIRECTORY")
	}
	f.Stdin = inputOf(command)
	documents, notes, err = f.Read()
	for _, note := range notes {
		command.PrintErrln(note)
	}
	return documents, notes, err
}
