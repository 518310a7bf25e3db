package rules_test

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"

	"github.com/pgsteady/pgsteady/rules"
)

func TestExtraRulesAddAnObjectOfAnyKind(t *testing.T) {
	site := extendedBy(t, `objects: Widget: "\(cluster.name)-widget": {apiVersion: "example.com/v1", spec: selector: cluster.selector}`)
	r := renderWith(t, site, shop(t, ""), nil)
	require.Len(t, r.objects, len(render(t, "").objects)+1)
	requireYAML(t, `{
		apiVersion: example.com/v1, kind: Widget,
		metadata: {
		  name: shop-widget, namespace: data, annotations: {pgsteady.io/resource: Postgres/shop},
		  labels: {app.kubernetes.io/managed-by: pgsteady, pgsteady.io/cluster: shop}},
		spec: {selector: {pgsteady.io/cluster: shop, pgsteady.io/component: postgres}}}`, find[map[string]any](r, "Widget", "shop-widget"))
	require.Equal(t, "StatefulSet", r.objects[len(r.objects)-1].GetKind(), "pods start only when all else is there")
}

func TestExtraRulesReplaceDefaultsAndTheUserHasTheLastWord(t *testing.T) {
	site := extendedBy(t, `
		settings: {uid: 26, images: "16": "site/postgres:16"}
		patroni: ttl: 30
		parameters: {log_line_prefix: "%m ", work_mem: "16MB"}
		pod: spec: {terminationGracePeriodSeconds: 300, priorityClassName: "site"}
		objects: Service: "\(cluster.name)-rw": metadata: labels: site: "yes"`)
	r := renderWith(t, site, shop(t, "version: 16\nparameters: {work_mem: 1MB}\npodTemplate: {spec: {priorityClassName: team}}"), nil)
	pod := r.pod().Spec
	require.Equal(t, "site/postgres:16", pod.Containers[0].Image)
	require.EqualValues(t, 26, *pod.SecurityContext.RunAsUser)
	require.EqualValues(t, 300, *pod.TerminationGracePeriodSeconds)
	require.Equal(t, "team", pod.PriorityClassName)
	require.Equal(t, 30, r.patroni().TTL)
	require.Equal(t, withWALDefaults(map[string]string{"log_line_prefix": "%m ", "work_mem": "1MB"}), r.patroni().PostgreSQL.Parameters)
	require.Equal(t, "yes", find[corev1.Service](r, "Service", "shop-rw").Labels["site"])
}

func TestExtraRulesCanRefuseAResource(t *testing.T) {
	site := extendedBy(t, `if resource.spec.instances < 2 {refusals: "spec.instances": "this site wants a replica"}`)
	_, err := rules.Render[facts](site, shop(t, ""), nil)
	require.ErrorIs(t, err, rules.ErrRefused)
	require.ErrorContains(t, err, "spec.instances: this site wants a replica")
	renderWith(t, site, shop(t, "instances: 2"), nil)
}

func TestExtraRulesLoadFromAMountedConfigMap(t *testing.T) {
	dir := t.TempDir()
	require.NoError(t, os.Symlink(rulesDir(t, map[string]string{"site.cue": "package postgres\npatroni: ttl: 40"}), filepath.Join(dir, "..data")))
	require.NoError(t, os.Symlink("..data/site.cue", filepath.Join(dir, "site.cue")))
	site, err := rules.Load(rules.Settings{}, dir)
	require.NoError(t, err)
	require.Equal(t, 40, renderWith(t, site, shop(t, ""), nil).patroni().TTL)
}

func TestRulesThatDoNotCompileAreRefusedAtTheStart(t *testing.T) {
	for name, test := range map[string]struct{ file, text, want string }{
		"bad syntax":        {"site.cue", "package postgres\nx: {", `expected '}'.*site.cue:2`},
		"an unknown name":   {"site.cue", "package postgres\nx: clutser.name", `"clutser" not found.*site.cue:2`},
		"an unknown import": {"site.cue", "package postgres\nimport \"nosuch\"\nx: nosuch.A", `"nosuch".*site.cue:2`},
		"no package":        {"site.cue", "x: 1", `site.cue must start with .*package postgres`},
		"another package":   {"site.cue", "package mysql", `site.cue must start with .*package postgres`},
		"no rules":          {"site.yaml", "x: 1", `holds no \*.cue file`},
	} {
		t.Run(name, func(t *testing.T) {
			_, err := rules.Load(rules.Settings{}, rulesDir(t, map[string]string{test.file: test.text}))
			require.Error(t, err)
			require.Regexp(t, test.want, err.Error())
		})
	}
	_, err := rules.Load(rules.Settings{}, filepath.Join(t.TempDir(), "missing"))
	require.ErrorIs(t, err, os.ErrNotExist)
}

func TestRulesThatFailToRenderSayWhere(t *testing.T) {
	for text, want := range map[string]string{
		`patroni: check_timeline: false`:                                     `patroni.check_timeline: conflicting values.*site.cue:2`,
		`parameters: work_mem: 8`:                                            `parameters.work_mem: conflicting values.*site.cue:2`,
		`settings: imags: "16": "x"`:                                         `settings.imags: field not allowed.*site.cue:2`,
		`objects: ConfigMap: extra: data: a: "b"`:                            `objects.ConfigMap.extra.apiVersion: field is required`,
		`objects: ConfigMap: extra: {apiVersion: "v1", data: a: string}`:     `objects.ConfigMap.extra.data.a: incomplete value.*site.cue:2`,
		`objects: ConfigMap: extra: {apiVersion: "v1", data: a: cluster.id}`: `objects.ConfigMap.extra.data.a: undefined field: id.*site.cue:2`,
	} {
		_, err := rules.Render[facts](extendedBy(t, text), shop(t, ""), nil)
		require.Error(t, err, text)
		require.NotErrorIs(t, err, rules.ErrRefused, "the resource is not at fault")
		require.Regexp(t, want, err.Error())
	}
}
