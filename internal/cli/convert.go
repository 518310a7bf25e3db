package cli

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/spf13/cobra"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/pgsteady/pgsteady/internal/cli/review"
	"github.com/pgsteady/pgsteady/internal/migrate"
	"github.com/pgsteady/pgsteady/rules"
)

type convertFlags struct {
	ruleFlags

	predecessors migrate.Predecessors
	input        inputFlags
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
	f.input.addTo(command.Flags())
	command.Flags().BoolVar(&f.strict, "strict", false, "fail if there is any warning")
	return command
}

// run prints nothing unless all is converted, so that a part is never committed for the whole.
func (f *convertFlags) run(command *cobra.Command) error {
	documents, notes, err := f.input.read(command)
	if err != nil {
		return err
	}
	if len(documents) == 0 {
		return errors.New("the input holds no object")
	}
	compiled, err := f.compile()
	if err != nil {
		return err
	}
	conversion := migrate.Conversion{Rules: compiled, Predecessors: f.predecessors}
	for _, document := range documents {
		conversion.Input = append(conversion.Input, document.Object)
	}
	var all []*unstructured.Unstructured
	var faults []error
	warnings := len(notes)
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
	warnings := map[string]string{}
	maps.Copy(warnings, translation.Warnings)
	translation.Warnings = warnings
	for _, resource := range translation.Objects {
		_, invalid, doomed := review.New(conversion.Rules, "default", nil).Sort(ctx, resource)
		if len(invalid) > 0 {
			return translation, fmt.Errorf("as %s %q: %w", resource.GetKind(), resource.GetName(), invalid)
		}
		// These are mended in the result, often by naming an image.
		for _, mistake := range doomed {
			warnings[fmt.Sprintf("as %s %q: %s", resource.GetKind(), resource.GetName(), mistake.Field)] = mistake.Message
		}
	}
	return translation, nil
}
