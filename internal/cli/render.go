package cli

import (
	"context"
	"errors"
	"fmt"
	"io"

	"github.com/spf13/cobra"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/cli-runtime/pkg/printers"

	v1 "github.com/pgsteady/pgsteady/api/v1"
	"github.com/pgsteady/pgsteady/engine"
	"github.com/pgsteady/pgsteady/internal/kube/manifest"
	"github.com/pgsteady/pgsteady/internal/operator/sql/desired"
	"github.com/pgsteady/pgsteady/rules"
)

type renderFlags struct {
	ruleFlags

	files             []string
	format, namespace string
}

func renderCommand() *cobra.Command {
	var f renderFlags
	command := &cobra.Command{
		Use:   "render -f FILE",
		Short: "Print the objects of new resources, without a cluster",
		Long: "Print the objects that the operator makes for new resources, and refuse what the API server would.\n" +
			"It needs no cluster. Passwords and certificates appear as placeholders.",
		Example: "  pgsteady render -f cluster.yaml\n  kubectl get postgres -o yaml | pgsteady render -f - -o json",
		Args:    cobra.NoArgs,
		RunE:    func(command *cobra.Command, _ []string) error { return f.run(command) },
	}
	f.addTo(command.Flags())
	command.Flags().StringArrayVarP(&f.files, "filename", "f", nil, "a `file` or directory of manifests, or - for standard input")
	command.Flags().StringVarP(&f.format, "output", "o", "yaml", "the `format`: yaml or json")
	command.Flags().StringVarP(&f.namespace, "namespace", "n", "default", "the namespace of resources that name none")
	return command
}

func (f *renderFlags) run(command *cobra.Command) error {
	write, known := map[string]func(io.Writer, []*unstructured.Unstructured) error{"yaml": writeYAML, "json": writeJSON}[f.format]
	if !known {
		return fmt.Errorf("--output %s: choose yaml or json", f.format)
	}
	documents, compiled, err := f.load(command, f.files)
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
	ours := 0
	for _, document := range documents {
		resource := document.Object
		if resource.GroupVersionKind().Group != v1.GroupVersion.Group {
			command.PrintErrf("%s is skipped: its apiVersion is %q\n", document, resource.GetAPIVersion())
			continue
		}
		ours++
		objects, err := renderOne(command.Context(), compiled, resource, f.namespace)
		if err != nil {
			faults = append(faults, fmt.Errorf("%s: %w", document, err))
		}
		all = append(all, objects...)
	}
	if ours == 0 {
		return nil, fmt.Errorf("the input holds no resource with apiVersion %s", v1.GroupVersion)
	}
	return all, errors.Join(faults...)
}

func renderOne(ctx context.Context, compiled *rules.Rules, resource *unstructured.Unstructured, namespace string) ([]*unstructured.Unstructured, error) {
	if err := manifest.Admit(ctx, resource, namespace); err != nil {
		return nil, err
	}
	if err := desired.Check(resource); err != nil || resource.GroupVersionKind() == v1.ServerKind || resource.GroupVersionKind() == v1.BackupKind {
		return nil, err
	}
	objects, err := rules.Render[struct{}](compiled, resource, nil)
	if err != nil {
		return nil, err
	}
	for _, object := range objects {
		if object.GroupVersionKind().Group == v1.GroupVersion.Group {
			if _, err := renderOne(ctx, compiled, object.DeepCopy(), namespace); err != nil {
				return nil, fmt.Errorf("its %s %q: %w", object.GetKind(), object.GetName(), err)
			}
		}
	}
	return objects, engine.Check(objects)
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
