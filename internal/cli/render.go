package cli

import (
	"errors"
	"fmt"
	"io"

	"github.com/spf13/cobra"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/cli-runtime/pkg/printers"

	v1 "github.com/pgsteady/pgsteady/api/v1"
	"github.com/pgsteady/pgsteady/internal/cli/review"
	"github.com/pgsteady/pgsteady/internal/kube/manifest"
	"github.com/pgsteady/pgsteady/rules"
)

type renderFlags struct {
	ruleFlags

	input             inputFlags
	format, namespace string
}

func renderCommand() *cobra.Command {
	var f renderFlags
	command := &cobra.Command{
		Use:   "render (-f FILE | -k DIRECTORY)",
		Short: "Print the objects of new resources, without a cluster",
		Long: "Print the objects that the operator makes for new resources, and name every mistake in them that can be known offline.\n" +
			"It needs no cluster. Passwords and certificates appear as placeholders.",
		Example: "  pgsteady render -f cluster.yaml\n  pgsteady render -R -f databases/ >/dev/null\n  kubectl get postgres -o yaml | pgsteady render -f - -o json",
		Args:    cobra.NoArgs,
		RunE:    func(command *cobra.Command, _ []string) error { return f.run(command) },
	}
	f.addTo(command.Flags())
	f.input.addTo(command.Flags())
	command.Flags().StringVarP(&f.format, "output", "o", "yaml", "the `format`: yaml or json")
	command.Flags().StringVarP(&f.namespace, "namespace", "n", "default", "the namespace of resources that name none")
	return command
}

func (f *renderFlags) run(command *cobra.Command) error {
	write, known := map[string]func(io.Writer, []*unstructured.Unstructured) error{"yaml": writeYAML, "json": writeJSON}[f.format]
	if !known {
		return fmt.Errorf("--output %s: choose yaml or json", f.format)
	}
	documents, _, err := f.input.read(command)
	if err != nil {
		return err
	}
	compiled, err := f.compile()
	if err != nil {
		return err
	}
	objects, err := f.renderAll(command, compiled, documents)
	if err != nil {
		return err
	}
	return write(command.OutOrStdout(), objects)
}

func (f *renderFlags) renderAll(command *cobra.Command, compiled *rules.Rules, documents []manifest.Document) ([]*unstructured.Unstructured, error) {
	all := []*unstructured.Unstructured{} // In JSON, nil would be null.
	var faults []error
	reviewer, ours := review.New(compiled, f.namespace, documents), 0
	for _, document := range documents {
		resource := document.Object
		if !review.IsOurs(resource) {
			command.PrintErrf("%s is skipped: its apiVersion is %q\n", document, resource.GetAPIVersion())
			continue
		}
		ours++
		objects, mistakes := reviewer.Render(command.Context(), resource)
		for _, finding := range review.Locate(document, append(document.RepeatedKeys(), mistakes...)) {
			faults = append(faults, errors.New(finding.About(fmt.Sprintf("%s %q", resource.GetKind(), resource.GetName()))))
		}
		all = append(all, objects...)
	}
	if ours == 0 {
		command.PrintErrf("The input holds no resource with apiVersion %s.\n", v1.GroupVersion)
	}
	return all, oneToALine(faults)
}

// oneToALine starts each of several faults on a line of its own, where an editor or a CI system finds its place.
func oneToALine(faults []error) error {
	if len(faults) < 2 {
		return errors.Join(faults...)
	}
	return fmt.Errorf("there are %d mistakes:\n%w", len(faults), errors.Join(faults...))
}

func writeYAML(out io.Writer, objects []*unstructured.Unstructured) error {
	var printer printers.YAMLPrinter
	for _, object := range objects {
		if err := printer.PrintObj(object, out); err != nil {
			return err
		}
	}
	return nil
}

func writeJSON(out io.Writer, objects []*unstructured.Unstructured) error {
	return printJSON(out, struct {
		APIVersion string                       `json:"apiVersion"`
		Kind       string                       `json:"kind"`
		Items      []*unstructured.Unstructured `json:"items"`
	}{"v1", "List", objects})
}
