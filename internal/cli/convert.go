package cli

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/spf13/cobra"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/pgsteady/pgsteady/internal/migrate"
	"github.com/pgsteady/pgsteady/rules"
)

type convertFlags struct {
	ruleFlags

	predecessors migrate.Predecessors
	files        []string
	strict       bool
}

func convertCommand() *cobra.Command {
	f := convertFlags{predecessors: migrate.All()}
	command := &cobra.Command{
		Use:   "convert -f FILE",
		Short: "Turn Zalando's and movetokube's manifests into pgsteady's",
		Long: "Print pgsteady's resources for those of Zalando's and movetokube's operators. They keep the names of\n" +
			"Services and Secrets. Other kinds pass through. Each field that is left out, or behaves differently, gets a warning.",
		Example: "  pgsteady convert -f old/ > new.yaml\n  kubectl get postgresql -o yaml | pgsteady convert -f - --strict",
		Args:    cobra.NoArgs,
		RunE:    func(command *cobra.Command, _ []string) error { return f.run(command) },
	}
	f.addTo(command.Flags())
	f.predecessors.AddFlags(command.Flags())
	command.Flags().StringArrayVarP(&f.files, "filename", "f", nil, "a `file` or directory of manifests, or - for standard input")
	command.Flags().BoolVar(&f.strict, "strict", false, "fail if there is any warning")
	return command
}

// run prints nothing unless all is converted, so that a part is never committed for the whole.
func (f *convertFlags) run(command *cobra.Command) error {
	documents, compiled, err := f.load(command, f.files)
	if err != nil {
		return err
	}
	conversion := migrate.Conversion{Rules: compiled, Predecessors: f.predecessors}
	for _, document := range documents {
		conversion.Input = append(conversion.Input, document.Object)
	}
	var all []*unstructured.Unstructured
	var faults []error
	warnings := 0
	for _, document := range documents {
		translation, err := convertOne(command.Context(), conversion, document.Object)
		if err != nil {
			faults = append(faults, fmt.Errorf("%s: %w", document, err))
			continue
		}
		for _, line := range migrate.Lines(translation.Warnings) {
			command.PrintErrf("Warning: %s: %s\n", document, line)
		}
		all, warnings = append(all, translation.Objects...), warnings+len(translation.Warnings)
	}
	if f.strict && warnings > 0 {
		faults = append(faults, fmt.Errorf("--strict is set, and the warnings number %d", warnings))
	}
	if err := errors.Join(faults...); err != nil {
		return err
	}
	return writeYAML(command.OutOrStdout(), all)
}

func convertOne(ctx context.Context, conversion migrate.Conversion, object *unstructured.Unstructured) (rules.Translation, error) {
	translation, err := conversion.Convert(ctx, object)
	if err != nil || slices.Contains(translation.Objects, object) {
		return translation, err
	}
	for _, resource := range translation.Objects {
		if _, err := renderOne(ctx, conversion.Rules, resource.DeepCopy(), "default"); err != nil {
			return translation, fmt.Errorf("as %s %q: %w", resource.GetKind(), resource.GetName(), err)
		}
	}
	return translation, nil
}
