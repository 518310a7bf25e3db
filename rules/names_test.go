package rules_test

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/pgsteady/pgsteady/rules"
)

func TestAMisspeltNameInExtraRulesIsAnErrorThatNamesIt(t *testing.T) {
	for text, want := range map[string]string{
		`poolerpod: spec: priorityClassName: "site"`:                       `site.cue:2.*"poolerpod"`,
		`object: Service: "\(cluster.name)-rw": metadata: labels: a: "b"`:  `site.cue:2.*"object"`,
		`if resource.spec.instances > 1 {parameter: jit: "off"}`:           `site.cue:2.*"parameter"`,
		`objects: Servce: [_]: metadata: labels: a: "b"`:                   `site.cue:2.*"Servce"`,
		`objects: Service: "\(cluster.name)-wr": metadata: labels: a: "b"`: `objects.Service."shop-wr".apiVersion`,
		`objects: Statefulset: (cluster.name): metadata: labels: a: "b"`:   `objects.Statefulset.shop.apiVersion`,
	} {
		site, err := rules.Load(rules.Settings{}, rulesDir(t, map[string]string{"site.cue": "package postgres\n" + text}))
		if err == nil {
			_, err = rules.Render[facts](site, shop(t, ""), nil)
		}
		require.Error(t, err, text)
		require.Regexp(t, want, err.Error())
	}
}

func TestExtraRulesMayHaveNamesOfTheirOwn(t *testing.T) {
	site, err := rules.Load(rules.Settings{}, rulesDir(t, map[string]string{
		"values.cue": "package postgres\nteam: \"data\"\n_unused: 1\n#Unused: {}\nobjects: Widget: [_]: metadata: labels: a: \"b\"",
		"site.cue": `package postgres
			pod: spec: priorityClassName: team
			objects: Widget: one: apiVersion: "example.com/v1"
			objects: Deployment: [_]: metadata: labels: a: "b"
			objects: PostgresRole: [_]: metadata: labels: a: "b"
			objects: [_]: [_]: metadata: labels: c: "d"`,
	}))
	require.NoError(t, err)
	require.Equal(t, "data", renderWith(t, site, shop(t, ""), nil).pod().Spec.PriorityClassName)
}
