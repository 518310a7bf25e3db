package cli

import (
	"errors"
	"fmt"
	"slices"

	"github.com/spf13/cobra"

	"github.com/pgsteady/pgsteady/internal/cli/colour"
	"github.com/pgsteady/pgsteady/internal/cli/plan"
)

// As kubectl diff does, plan ends with 1 for a finding, and so with more for an error.
const planErrorStatus = 2

var errFinding = errors.New("the plan has a finding")

const (
	failOnRestart  = "restart"
	failOnDataLoss = "data-loss"
)

type planFlags struct {
	kube  kubeFlags
	rules ruleFlags
	input inputFlags

	options plan.Options
	failOn  []string
	format  string
}

func planCommand(version string) *cobra.Command {
	f := planFlags{options: plan.Options{Version: version}}
	command := &cobra.Command{
		Use:   "plan (-f FILE | -k DIRECTORY | --all)",
		Short: "Show what the operator would do with manifests, and change nothing",
		Long: "Compare manifests with the live cluster, and show which objects would change, which members would restart,\n" +
			"and what would be held or lost. It uses the running operator's settings and extra rules, and sends only dry runs.\n\n" +
			"The exit status is 0 if nothing would change, 1 if something would, and 2 for a mistake or another error.",
		Example: "  pgsteady plan -f cluster.yaml\n" +
			"  pgsteady plan -k overlays/production --fail-on restart,data-loss -o json\n" +
			"  pgsteady plan --delete -f cluster.yaml\n" +
			"  pgsteady plan --all",
		Args: cobra.NoArgs,
		RunE: func(command *cobra.Command, _ []string) error { return f.run(command) },
	}
	flags := command.Flags()
	f.input.addTo(flags)
	flags.BoolVar(&f.options.Delete, "delete", false, "plan the deletion of the manifests' resources")
	flags.BoolVar(&f.options.All, "all", false, "plan every live resource under this binary's rules, as an upgrade of the operator would; -n limits that")
	flags.StringSliceVar(&f.failOn, "fail-on", nil, "exit with 1 only for these `findings`: restart, data-loss")
	addChoice(command, &f.format, "output", "o", "the format", "text", "json")
	flags.StringVar(&f.options.FieldManager, "field-manager", "", "the `name` under which the manifests will be applied on the server (default: as the last time)")
	flags.StringVar(&f.options.OperatorNamespace, "operator-namespace", "", "the `namespace` in which the operator publishes its settings (default: look for it)")
	f.rules.addTo(flags)
	completeFlag(command, "fail-on", cobra.FixedCompletions([]string{failOnRestart, failOnDataLoss}, cobra.ShellCompDirectiveNoFileComp))
	return f.kube.attachTo(command)
}

func (f *planFlags) check() error {
	switch {
	case f.options.All && (!f.input.isEmpty() || f.options.Delete):
		return errors.New("--all plans the live resources as they are, so it goes with neither -f nor --delete")
	case !f.options.All && f.input.isEmpty():
		return errors.New("give a manifest with -f FILE, -f - for standard input, -k DIRECTORY, or --all")
	}
	for _, finding := range f.failOn {
		if finding != failOnRestart && finding != failOnDataLoss {
			return fmt.Errorf("--fail-on %s: choose %s or %s", finding, failOnRestart, failOnDataLoss)
		}
	}
	return f.rules.check()
}

func (f *planFlags) run(command *cobra.Command) error {
	report, err := f.make(command)
	if err != nil {
		return err
	}
	if err := f.print(command, report); err != nil {
		return err
	}
	if report.Failed {
		return refusals(report)
	}
	if len(f.failOn) == 0 && report.Changes || report.Restart && slices.Contains(f.failOn, failOnRestart) ||
		report.DataLoss && slices.Contains(f.failOn, failOnDataLoss) {
		command.SilenceErrors = true // The plan has said it.
		return errFinding
	}
	return nil
}

func (f *planFlags) make(command *cobra.Command) (*plan.Report, error) {
	var notes []string
	options, err := f.options, f.check()
	if err == nil && !options.All {
		if options.Documents, notes, err = f.input.read(command); err != nil {
			err = fmt.Errorf("bad manifest: %w", err)
		}
	}
	if err != nil {
		return nil, err
	}
	cluster, err := f.kube.connect(command.Context())
	if err != nil {
		return nil, err
	}
	if !options.All || cluster.namespaceGiven {
		options.Namespace = cluster.namespace
	}
	options.Settings, options.RulesDir = f.rules.settings, f.rules.dir
	report, err := plan.Make(command.Context(), cluster.server, options)
	if err == nil {
		report.Unread = notes
	}
	return report, explain(err)
}

func (f *planFlags) print(command *cobra.Command, report *plan.Report) error {
	for _, document := range report.Skipped {
		command.PrintErrf("%s is skipped: it is not pgsteady's\n", document)
	}
	for _, warning := range report.Warnings {
		command.PrintErrln("Warning:", warning)
	}
	out := command.OutOrStdout()
	if f.format == "json" {
		return printJSON(out, report)
	}
	_, err := fmt.Fprint(out, report.Text(colour.For(out)))
	return err
}

// refusals repeats the errors of a report, since a pipeline may show only standard error.
func refusals(report *plan.Report) error {
	var all []error
	for _, resource := range report.Resources {
		for _, finding := range resource.Mistakes {
			all = append(all, errors.New(finding.About(fmt.Sprintf("%s %q", resource.Kind, resource.Name))))
		}
	}
	return oneToALine(all)
}
