// Package promtest reads the PromQL out of a directory such as deploy/monitoring.
package promtest

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"sigs.k8s.io/yaml"
)

// Alert is one rule of alerts.yaml.
type Alert struct {
	Alert       string            `json:"alert"`
	Expr        string            `json:"expr"`
	Annotations map[string]string `json:"annotations"`
}

// Alerts returns the rules of all groups.
func Alerts(t testing.TB, dir string) []Alert {
	t.Helper()
	var file struct{ Groups []struct{ Rules []Alert } }
	decode(t, filepath.Join(dir, "alerts.yaml"), &file)
	var alerts []Alert
	for _, group := range file.Groups {
		alerts = append(alerts, group.Rules...)
	}
	require.NotEmpty(t, alerts)
	return alerts
}

type panel struct {
	Targets []struct{ Expr string }
	// Panels are those of the dashboard, or of a collapsed row.
	Panels []panel
}

func (p panel) queries() (all []string) {
	for _, target := range p.Targets {
		all = append(all, target.Expr)
	}
	for _, inner := range p.Panels {
		all = append(all, inner.queries()...)
	}
	return all
}

var labelValues = regexp.MustCompile(`^label_values\((.+), \w+\)$`)

// Queries returns what the dashboard's panels and variables ask, when it shows one cluster.
func Queries(t testing.TB, dir, namespace, cluster string) []string {
	t.Helper()
	var dashboard struct {
		Panels     []panel
		Templating struct{ List []struct{ Query string } }
	}
	decode(t, filepath.Join(dir, "dashboard.json"), &dashboard)
	queries := panel{Panels: dashboard.Panels}.queries()
	require.NotEmpty(t, queries)
	for _, variable := range dashboard.Templating.List {
		if match := labelValues.FindStringSubmatch(variable.Query); match != nil {
			queries = append(queries, match[1])
		}
	}
	variables := strings.NewReplacer("$namespace", namespace, "$cluster", cluster, "$__rate_interval", "1m")
	for i, query := range queries {
		queries[i] = variables.Replace(query)
	}
	return queries
}

var (
	// noMetrics are lists of labels, and ranges.
	noMetrics = regexp.MustCompile(`\b(by|without|on|ignoring|group_left|group_right)\s*\([^)]*\)|\[[^\]]*\]`)
	term      = regexp.MustCompile(`\b([a-zA-Z_][\w:]*(?:\{[^}]*\})?)\s*(\(?)`)
	keywords  = []string{"and", "or", "unless", "bool", "offset"}
)

// Selectors returns each metric of an expression, with its matchers. Prometheus' own parser would
// bring hundreds of modules.
func Selectors(expression string) []string {
	var selectors []string
	for _, match := range term.FindAllStringSubmatch(noMetrics.ReplaceAllString(expression, " "), -1) {
		if isCall := match[2] != ""; !isCall && !slices.Contains(keywords, match[1]) {
			selectors = append(selectors, match[1])
		}
	}
	return selectors
}

func decode(t testing.TB, path string, into any) {
	t.Helper()
	text, err := os.ReadFile(path)
	require.NoError(t, err)
	require.NoError(t, yaml.Unmarshal(text, into), path)
}
