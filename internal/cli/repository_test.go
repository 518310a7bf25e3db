package cli

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/pgsteady/pgsteady/internal/cli/plan"
	"github.com/pgsteady/pgsteady/internal/testing/kubetest"
	"github.com/pgsteady/pgsteady/internal/testing/plantest"
	"github.com/pgsteady/pgsteady/internal/testing/simpod"
)

// gitOps is a repository with a base, a component, two overlays, plain folders and files for other programs.
var gitOps = map[string]string{
	"README.md":                    "# Databases",
	".github/workflows/plan.yaml":  "name: plan\njobs: {}",
	"charts/app/Chart.yaml":        "apiVersion: v2\nname: app",
	"charts/app/templates/a.yaml":  "{{ include \"a\" . }}",
	"base/kustomization.yaml":      "resources: [shop.yaml]",
	"base/shop.yaml":               "# The shop.\n" + shop + "  parameters:\n    work_mem: 4MB\n",
	"base/forgotten.yaml":          renamed(shop, "forgotten"),
	"pooled/kustomization.yaml":    "apiVersion: kustomize.config.k8s.io/v1alpha1\nkind: Component\npatches: [{path: pooler.yaml}]",
	"pooled/pooler.yaml":           "{apiVersion: pgsteady.io/v1, kind: Postgres, metadata: {name: shop}, spec: {pooler: {instances: 1}}}",
	"envs/prod/kustomization.yaml": "namePrefix: prod-\nresources: [../../base]\ncomponents: [../../pooled]\npatches: [{path: tuning.yaml}]",
	"envs/prod/tuning.yaml":        "apiVersion: pgsteady.io/v1\nkind: Postgres\nmetadata: {name: shop}\nspec:\n  parameters:\n    work_mem: 64MB\n",
	"envs/test/kustomization.yaml": "nameSuffix: -test\nresources: [../../base]\npatches:\n  - target: {kind: Postgres}\n    patch: |-\n" +
		"      - op: replace\n        path: /spec/instances\n        value: 1\n",
	"teams/a/b/orders.yml": "---\n{apiVersion: pgsteady.io/v1, kind: PostgresDatabase, metadata: {name: orders}, spec: {server: {name: prod-shop}}}",
	"teams/a/app.json":     `{"apiVersion": "apps/v1", "kind": "Deployment", "metadata": {"name": "app"}}`,
	"teams/a/values.yaml":  "password: hush",
}

// repositoryWith writes gitOps, with some pairs of texts replaced.
func repositoryWith(t testing.TB, replacements ...string) string {
	dir := t.TempDir()
	for name, text := range gitOps {
		require.NoError(t, os.MkdirAll(filepath.Dir(filepath.Join(dir, name)), 0o700))
		require.NoError(t, os.WriteFile(filepath.Join(dir, name), []byte(strings.NewReplacer(replacements...).Replace(text)), 0o600))
	}
	return dir
}

func TestARepositoryIsPlannedAsKubectlAppliesIt(t *testing.T) {
	t.Parallel()
	s := kubetest.NewSpace(t, kubetest.ControlPlane(t))
	plantest.Install(s)
	account, dir := accountOf(s, plantest.Namespace, plantest.Account), repositoryWith(t)
	planned := func(args ...string) (actions map[string]plan.Action, stderr string) {
		got, _ := runPlan(t, account, "", append(args, "-n", s.Name, "-o", "json")...)
		var report plan.Report
		require.NoError(t, json.Unmarshal([]byte(got.stdout), &report), got.stderr)
		require.False(t, report.Failed, got.stderr)
		actions = map[string]plan.Action{}
		for _, resource := range report.Resources {
			actions[resource.Name] = resource.Action
		}
		return actions, strings.ReplaceAll(got.stderr, dir+"/", "")
	}

	actions, stderr := planned("-R", "-f", dir)
	require.Equal(t, map[string]plan.Action{"prod-shop": plan.Create, "shop-test": plan.Create, "orders": plan.Create}, actions)
	for _, skipped := range []string{"base", "pooled", "base/forgotten.yaml", "charts/app", ".github/workflows/plan.yaml:1", "teams/a/values.yaml:1", "teams/a/app.json: Deployment app"} {
		require.Contains(t, stderr, skipped+" is skipped")
	}
	require.NotContains(t, stderr, "hush")

	s.Kubectl("apply", "--server-side", "-k", dir+"/envs/prod")
	s.Kubectl("apply", "--server-side", "-k", dir+"/envs/test")
	s.Kubectl("apply", "--server-side", "-f", dir+"/teams/a/b")
	actions, _ = planned("-R", "-f", dir)
	require.Equal(t, map[string]plan.Action{"prod-shop": plan.None, "shop-test": plan.None, "orders": plan.None}, actions)

	edited := repositoryWith(t, "64MB", "32MB")
	actions, _ = planned("-R", "-f", edited)
	require.Equal(t, map[string]plan.Action{"prod-shop": plan.Change, "shop-test": plan.None, "orders": plan.None}, actions)
	for _, flag := range []string{"-k", "-f"} {
		actions, _ = planned(flag, edited+"/envs/test")
		require.Equal(t, map[string]plan.Action{"shop-test": plan.None}, actions)
	}

	for _, input := range []string{dir + "/teams/a/app.json", t.TempDir()} {
		got, status := runPlan(t, account, "", "-f", input)
		require.Equal(t, []any{"Nothing changes.\n", 0}, []any{got.stdout, status})
		require.Contains(t, got.stderr, "holds no resource with apiVersion pgsteady.io/v1")
	}
}

func TestNoFolderIsPassedOverInSilence(t *testing.T) {
	dir := repositoryWith(t)
	got := call(t, "", "render", "-f", dir+"/teams")
	requireFailure(t, got, "teams/a/b/orders.yml holds a resource of pgsteady.io: it is a subfolder; give -R")
	requireFailure(t, call(t, "", "render", "-R", "-f", repositoryWith(t, "{{ include", "apiVersion: pgsteady.io/v1\n{{ include")), "it is a Helm chart")
	requireFailure(t, call(t, "", "render", "-k", dir+"/teams"), "unable to find one of 'kustomization.yaml'")
	requireFailure(t, call(t, "", "render", "-R", "-f", repositoryWith(t, "[shop.yaml]", "[../envs/prod, ../envs/test]")), "cycle detected")

	got = call(t, "", "render", "-f", dir+"/base", "-f", dir+"/envs/test")
	require.Contains(t, got.stdout, "name: shop-rw", "a base that is named is applied by itself too")
	require.Contains(t, got.stdout, "name: shop-test-rw")
	got = call(t, "", "render", "-R", "-f", repositoryWith(t, "nameSuffix: -test\nresources: [../../base]", "helmCharts: [{name: app}]"))
	require.False(t, got.failed, got.stderr)
	require.Contains(t, got.stderr, "envs/test is skipped: it renders a Helm chart")

	got = call(t, "", "render", "-f", dir+"/.github")
	require.False(t, got.failed)
	require.Contains(t, got.stderr, "workflows is skipped: it is a subfolder")

	require.NoError(t, os.Symlink(dir+"/teams", dir+"/.github/link"))
	requireFailure(t, call(t, "", "render", "-R", "-f", dir+"/.github"), "it is a link to a folder")
}

func TestKustomizeQuotesNoSecret(t *testing.T) {
	for _, broken := range []string{
		"secretGenerator: [{name: a, literals: [password=hush, hush]}]",
		"patches: [{patch: 'stringData: {password: hush'}]",
	} {
		got := call(t, "", "render", "-k", repositoryWith(t, "resources: [shop.yaml]", broken)+"/base")
		requireFailure(t, got, "the rest can quote a Secret")
		require.NotContains(t, got.stderr, "hush")
	}
}

func TestAMistakeInAnOverlayIsFoundInTheFileThatHasIt(t *testing.T) {
	for place, replacement := range map[string][]string{
		"base/shop.yaml:9":               {"size: 1Gi", "size: 1GB"},
		"envs/prod/tuning.yaml:6":        {"64MB", "64Mi"},
		"pooled/pooler.yaml:1":           {"{instances: 1}", "{instanses: 1}"},
		"envs/test/kustomization.yaml:8": {"value: 1", "value: 0"},
	} {
		dir := repositoryWith(t, replacement...)
		got := call(t, "", "render", "-R", "-f", dir)
		require.True(t, got.failed)
		require.Contains(t, got.stderr, filepath.Join(dir, place)+": Postgres ")
	}
}

// BenchmarkPlan plans 500 resources in 50 folders and namespaces: in each a cluster, four databases and five roles.
// It reports the time as a multiple of that which kubectl takes for a dry run of the same files.
func BenchmarkPlan(b *testing.B) {
	s := kubetest.NewSpace(b, kubetest.ControlPlane(b))
	plantest.Install(s)
	dir, account := b.TempDir(), accountOf(s, plantest.Namespace, plantest.Account)
	var namespaces []string
	for team := range 50 {
		namespace := kubetest.NewSpace(b, s.API).Name
		namespaces = append(namespaces, namespace)
		documents := []string{kubetest.Cluster("shop", "instances: 3", "parameters: {work_mem: 8MB}")}
		for i := range 9 {
			kind, spec := "PostgresDatabase", "extensions: [{name: pg_trgm}]"
			if i >= 4 {
				kind, spec = "PostgresRole", fmt.Sprintf("access: [{database: r%d, level: Write}]", i%4)
			}
			documents = append(documents, fmt.Sprintf("apiVersion: pgsteady.io/v1\nkind: %s\nmetadata: {name: r%d}\nspec: {server: {name: shop}, %s}\n", kind, i, spec))
		}
		folder := filepath.Join(dir, fmt.Sprint("team", team))
		require.NoError(b, os.Mkdir(folder, 0o700))
		text := strings.ReplaceAll(stream(documents), "metadata: {", "metadata: {namespace: "+namespace+", ")
		require.NoError(b, os.WriteFile(filepath.Join(folder, "all.yaml"), []byte(text), 0o600))
	}
	measure := func(b *testing.B, says string) {
		for b.Loop() {
			got := call(b, "", "plan", "-R", "-f", dir, "--kubeconfig", account)
			require.Contains(b, got.stdout, says, got.stderr)
		}
		started := time.Now()
		_, err := s.API.Kubectl(b.Context(), "", "apply", "--server-side", "--dry-run=server", "-R", "-f", dir)
		require.NoError(b, err)
		b.ReportMetric(float64(b.Elapsed())/float64(b.N)/float64(time.Since(started)), "times-kubectl")
	}
	b.Run("new", func(b *testing.B) { measure(b, "500 resources change.") })

	b.Run("live", func(b *testing.B) {
		operator := s.NewOperator()
		operator.Options.Namespaces, operator.Options.Tunnel = namespaces, true
		operator.Start()
		simpod.Start(b, s.API.Config, simpod.Options{Namespaces: namespaces, SkipSettling: true})
		_, err := s.API.Kubectl(b.Context(), "", "apply", "--server-side", "-R", "-f", dir)
		require.NoError(b, err)
		_, err = s.API.Kubectl(b.Context(), "", "wait", "--for=condition=Ready", "--timeout=10m", "postgreses", "--all", "--all-namespaces")
		require.NoError(b, err)
		operator.Stop()
		// No server runs here, so the roles have yet to get their Secrets.
		measure(b, "250 resources change.")
	})
}
