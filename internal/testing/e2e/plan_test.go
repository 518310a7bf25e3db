package e2e

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	v1 "github.com/pgsteady/pgsteady/api/v1"
	"github.com/pgsteady/pgsteady/internal/cli/colour"
	"github.com/pgsteady/pgsteady/internal/cli/plan"
	"github.com/pgsteady/pgsteady/internal/testing/kubetest"
	"github.com/pgsteady/pgsteady/internal/testing/plantest"
	"github.com/pgsteady/pgsteady/testenv"
)

// A plannedEdit replaces one field of the spec, or removes it if it has no value.
type plannedEdit struct {
	field, value string
	// finding is the gravest that the plan must have.
	finding string
	slow    bool
}

func plannedEdits() []plannedEdit {
	sidecar := fmt.Sprintf(`[{name: idle, image: %q, command: [sh, -c, "trap exit TERM; sleep infinity & wait"]}]`, testenv.PostgresImage(17))
	return []plannedEdit{
		{field: "storage", value: "{size: 1024Mi}", finding: "nothing"},
		{field: "version", value: `"17"`, finding: "nothing", slow: true},
		{field: "parameters", value: "{work_mem: 8MB, jit: false}", finding: "change"},
		{field: "parameters", value: `{Work_Mem: 8MB, jit: "off"}`, finding: "nothing", slow: true},
		{field: "hba", value: "[hostssl all all all scram-sha-256, host all all 10.1.0.0/16 reject]", finding: "change", slow: true},
		{field: "parameters", value: "{max_connections: 100, shared_buffers: 16384}", finding: "change", slow: true},
		{field: "storage", value: "{size: 2Gi}", finding: "change", slow: true},
		{field: "services", value: "{replica: {annotations: {team: shop}}}", finding: "change", slow: true},
		{field: "roles", value: "[{name: app, access: [{database: orders, level: Owner}]}]", finding: "change"},
		{field: "pooler", value: "{instances: 1}", finding: "change"},
		{field: "pooler", value: "{instances: 1, parameters: {default_pool_size: 5}}", finding: "change", slow: true},
		{field: "pooler", finding: "change"},
		{field: "databases", value: "[{name: orders}, {name: scratch, deletionPolicy: Delete}]", finding: "change"},
		{field: "databases", value: "[{name: orders}]", finding: "data loss"},
		{field: "parameters", value: "{max_connections: 150}", finding: "restart"},
		{field: "parameters", value: "{max_connections: 120}", finding: "restart", slow: true},
		{field: "parameters", value: "{max_connections: 120, shared_preload_libraries: pg_stat_statements}", finding: "restart", slow: true},
		{field: "instances", value: "3", finding: "change", slow: true},
		{field: "instances", value: "2", finding: "change", slow: true},
		{field: "sidecars", value: sidecar, finding: "restart"},
		// By now the primary has moved an even number of times, or an odd one in a long run.
		{field: "instances", value: "1", finding: map[bool]string{false: "change", true: "restart"}[testenv.Long()]},
		{field: "resources", value: "{requests: {memory: 256Mi}}", finding: "restart", slow: true},
		{field: "deletionPolicy", value: "Delete", finding: "data loss"},
	}
}

func gravest(report *plan.Report) string {
	switch {
	case report.DataLoss:
		return "data loss"
	case report.Restart:
		return "restart"
	case report.Changes:
		return "change"
	}
	return "nothing"
}

// startTimes are those of PostgreSQL in each member.
func (s site) startTimes() map[string]string {
	s.T.Helper()
	times := map[string]string{}
	for ordinal := range kubetest.Get[v1.Postgres](s.Space, shop).Spec.Instances {
		pod := fmt.Sprint(shop, "-", ordinal)
		times[pod] = s.sql(pod, "SELECT pg_postmaster_start_time()")
	}
	return times
}

func TestPlanPredictsWhatTheOperatorThenDoes(t *testing.T) {
	inParallel(t)
	s := newSite(t)
	planner := plantest.New(s.Space)
	spec := map[string]string{"instances": "2", "databases": "[{name: orders}, {name: archive}, {name: scratch, deletionPolicy: Delete}]"}
	manifest := func() string {
		var lines []string
		for _, field := range slices.Sorted(maps.Keys(spec)) {
			if spec[field] != "" {
				lines = append(lines, field+": "+spec[field])
			}
		}
		return kubetest.Cluster(shop, lines...)
	}
	var report *plan.Report
	s.Await("the operator to publish its settings", func() error {
		if report = planner.Plan(manifest(), plan.Options{}); len(report.Operators) == 0 {
			return fmt.Errorf("%v", report.Warnings)
		}
		return nil
	})
	s.Apply(manifest())
	s.lead("shop-0")
	planner.AwaitAsPredicted(report, shop, nil)

	for _, edit := range plannedEdits() {
		if !edit.slow || testenv.Long() {
			spec[edit.field] = edit.value
			report := s.requireAsPlanned(planner, manifest())
			require.Equal(t, edit.finding, gravest(report), "%s: %s", edit.field, edit.value)
		}
	}
	require.Equal(t, "archive orders", s.sql("shop-0", "SELECT string_agg(datname, ' ' ORDER BY datname) FROM pg_database WHERE oid >= 16384"))

	report, before := planner.Plan(manifest(), plan.Options{Delete: true}), planner.Snapshot()
	require.True(t, report.DataLoss)
	s.Kubectl("delete", "pgs", shop)
	planner.AwaitAsPredicted(report, shop, before)
	s.AwaitObjects(shop, nil)
}

func (s site) requireAsPlanned(planner plantest.Planner, manifest string) *plan.Report {
	t := s.T
	t.Helper()
	s.AwaitRest()
	primary, started, before, since := s.awaitReady().Status.Primary, s.startTimes(), planner.Snapshot(), time.Now()
	report := planner.Plan(manifest, plan.Options{})
	t.Logf("the plan:\n%s", report.Text(colour.Palette{}))
	require.False(t, report.Failed)

	s.Apply(manifest)
	s.awaitReady()
	planner.AwaitAsPredicted(report, shop, before)
	s.AwaitRest()
	now := s.awaitReady().Status.Primary
	require.Equal(t, plantest.Predicted(report, shop), planner.Snapshot().Since(before))

	disruptions := plantest.Disruptions(report)
	require.Equal(t, disruptions, planner.Disrupted(since))
	for pod, at := range s.startTimes() {
		planned := slices.ContainsFunc(disruptions, func(request string) bool { return strings.HasSuffix(request, " "+pod) })
		require.Equal(t, planned, started[pod] != "" && started[pod] != at, "whether %s has restarted", pod)
	}
	if moved := report.Resources[0].Primary; moved != nil || now != primary {
		require.Equal(t, &plan.Move{From: primary, To: now}, moved)
	}
	return report
}
