package plan

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/pgsteady/pgsteady/internal/operator/settings"
	"github.com/pgsteady/pgsteady/rules"
)

func (p *planning) findOperators(ctx context.Context) error {
	var obstacles []error
	if p.operators, obstacles = settings.Find(ctx, p.dryRun.Client, p.OperatorNamespace); len(p.operators) > 0 {
		return nil
	}
	if p.OperatorNamespace != "" {
		return cmp.Or(errors.Join(obstacles...), fmt.Errorf("--operator-namespace: %s has no ConfigMap %s", p.OperatorNamespace, settings.Name))
	}
	for _, obstacle := range obstacles {
		p.warn("looking for the operator: %v", obstacle)
	}
	p.warn("no operator has published its settings in a ConfigMap %s, so this plan uses the defaults, and no extra rules but those of --rules; "+
		"see --operator-namespace", settings.Name)
	return nil
}

// translates reports whether an operator runs this resource of another's kind.
func (p *planning) translates(object *unstructured.Unstructured) bool {
	return slices.ContainsFunc(p.operators, func(o settings.Operator) bool {
		return o.Serves(object.GetNamespace()) && slices.Contains(o.Translates, object.GroupVersionKind().GroupKind().String())
	})
}

// previewIn returns the operator that serves a namespace, with this binary's rules.
func (p *planning) previewIn(namespace string) (*preview, error) {
	var operator settings.Operator
	if at := slices.IndexFunc(p.operators, func(o settings.Operator) bool { return o.Serves(namespace) }); at >= 0 {
		operator = p.operators[at]
	} else if len(p.operators) > 0 {
		p.warn("no operator that was found serves the namespace %s; this plan shows what one with the defaults would do", namespace)
	}
	if known := p.previews[operator.Home]; known != nil {
		return known, nil
	}
	if operator.Home != "" {
		p.report.Operators = append(p.report.Operators, Operator{Namespace: operator.Home, Version: operator.Version})
		if operator.Version != p.Version {
			p.warn("the operator in %s has version %s, and this plan follows the rules of %s", operator.Home, operator.Version, p.Version)
		}
	}
	if err := p.override(&operator); err != nil {
		return nil, generalError{err}
	}
	compiled, err := rules.Compile(operator.Settings, operator.Rules)
	if err != nil {
		return nil, generalError{err}
	}
	p.previews[operator.Home] = &preview{Client: p.dryRun, Rules: compiled, Namespaces: operator.Namespaces, AssignedIDs: operator.AssignedIDs}
	return p.previews[operator.Home], nil
}

func (p *planning) override(operator *settings.Operator) (err error) {
	images := map[string]string{}
	maps.Copy(images, operator.Settings.Images)
	maps.Copy(images, p.Settings.Images)
	operator.Settings.Images, operator.Settings.AgentImage = images, cmp.Or(p.Settings.AgentImage, operator.Settings.AgentImage)
	if p.RulesDir != "" {
		operator.Rules, err = rules.ReadExtra(p.RulesDir)
	}
	return err
}
