package plan_test

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"

	"github.com/pgsteady/pgsteady/internal/cli/plan"
	"github.com/pgsteady/pgsteady/internal/operator/settings"
	"github.com/pgsteady/pgsteady/internal/testing/kubetest"
	"github.com/pgsteady/pgsteady/internal/testing/plantest"
	"github.com/pgsteady/pgsteady/testenv"
)

const extraObject = "package postgres\nobjects: ConfigMap: \"\\(cluster.name)-extra\": {apiVersion: \"v1\", data: by: \"rules\"}\n"

func TestAPlanHasTheSettingsAndRulesOfAnOperatorInAnyNamespace(t *testing.T) {
	s := newShop(t)
	s.operator.Options.Version, s.operator.Options.Settings.Images = "v1.0.0", map[string]string{"19": "registry.example/postgres:19"}
	s.operator.Options.PublishIn = []string{"absent", s.Name}
	s.operator.SetRules(extraObject)
	s.start()
	manifest := kubetest.Cluster("shop", "version: 19")

	report := s.planner.Plan(manifest, plan.Options{})
	require.Empty(t, report.Operators, "a tenant could have made that ConfigMap")
	require.Contains(t, fmt.Sprint(report.Warnings), "uses the defaults")
	require.Contains(t, named(t, report, "shop").Error, "no default image for PostgreSQL 19")

	s.Kubectl("create", "clusterrolebinding", s.Name, "--clusterrole=pgsteady-global", "--serviceaccount="+s.Name+":pgsteady")
	s.Kubectl("label", "clusterrolebinding", s.Name, "app.kubernetes.io/name=pgsteady")
	require.Empty(t, s.planner.Plan(manifest, plan.Options{Version: "v1.0.0"}).Warnings)
	report = s.planner.Plan(manifest, plan.Options{Version: "v2.0.0"})
	require.Equal(t, []plan.Operator{{Namespace: s.Name, Version: "v1.0.0"}}, report.Operators)
	require.Contains(t, fmt.Sprint(report.Warnings), "has version v1.0.0, and this plan follows the rules of v2.0.0")
	require.Contains(t, plantest.Predicted(report, "shop"), "create ConfigMap shop-extra")
	s.carryOut(report, func() { s.Apply(manifest) })
}

func TestTheOperatorPublishesOnlyWhatIsNew(t *testing.T) {
	s := newShop(t)
	s.start()
	since := s.AwaitRest()
	s.operator.Restart()
	s.Await("the new operator to look", func() error {
		if !slices.ContainsFunc(s.Requests(since), func(r testenv.Request) bool { return r.Name == settings.Name }) {
			return errors.New("it has not")
		}
		return nil
	})
	s.operator.SetRules(extraObject)
	s.operator.Restart()
	kubetest.AwaitObject(s.Space, settings.Name, "to have the rules", func(stored *corev1.ConfigMap) bool {
		return strings.Contains(stored.Data["operator.json"], "-extra")
	})
	s.AwaitRest()
	require.Equal(t, []string{"patch configmaps " + settings.Name}, s.Writes(since))
}

func TestAllShowsWhatOtherRulesWouldDo(t *testing.T) {
	s := runningShop(t, "pooler: {instances: 1}")
	require.False(t, s.planWith("", plan.Options{All: true}).Changes)

	s.operator.SetRules(extraObject + "pod: spec: terminationGracePeriodSeconds: 99\npoolerPod: spec: terminationGracePeriodSeconds: 99\n")
	report := s.planWith("", plan.Options{All: true, RulesDir: s.operator.Options.RulesDir})
	require.False(t, report.Restart)
	require.Empty(t, steps(t, report))
	require.Contains(t, fmt.Sprint(named(t, report, "shop").Held), "changed for shop-0, shop-pooler; the spec did not ask for that")
	before, since := s.planner.Snapshot(), time.Now()
	s.operator.Restart()
	s.planner.AwaitAsPredicted(report, "shop", before)
	s.AwaitCondition("shop", "RestartPending", "True", "PodOutdated")
	require.Empty(t, s.planner.Disrupted(since))
}
