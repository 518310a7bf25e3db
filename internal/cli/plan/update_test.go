package plan_test

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/pgsteady/pgsteady/internal/cli/plan"
)

func TestAPostgresUpdateIsCheckedAndCountsAsARestart(t *testing.T) {
	s := newShop(t)
	planned := func(spec string) *plan.Report {
		return s.planWith("apiVersion: pgsteady.io/v1\nkind: PostgresUpdate\nmetadata: {name: fleet}\nspec: {"+spec+"}", plan.Options{})
	}
	report := planned("waves: [{selector: {}}]")
	require.Equal(t, plan.Create, named(t, report, "fleet").Action)
	require.True(t, report.Restart)
	require.False(t, report.Failed)
	require.False(t, planned("waves: [{selector: {}}], paused: true").Restart)
	for spec, mistake := range map[string]string{
		"waves: []":                                               "spec.waves",
		"waves: [{selector: {}, soak: 1 day}]":                    "spec.waves[0].soak",
		"waves: [{selector: {}}, {selector: {}}]":                 "spec.waves[0] selects all",
		"waves: [{selector: {matchLabels: {env: 'not valid'}}}]":  "spec.waves[0].selector",
		"waves: [{selector: {}}], images: {'17.7': postgres-one}": "must be a major version",
	} {
		require.Contains(t, named(t, planned(spec), "fleet").Error, mistake)
	}
}
