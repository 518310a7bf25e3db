package rules_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metavalidation "k8s.io/apimachinery/pkg/api/validation"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"
	podsecurity "k8s.io/pod-security-admission/api"
	"k8s.io/pod-security-admission/policy"
	"sigs.k8s.io/yaml"

	"github.com/pgsteady/pgsteady/rules"
)

// violations asks the code that the API server itself runs.
func violations(t *testing.T, pod corev1.PodTemplateSpec) string {
	evaluator, err := policy.NewEvaluator(policy.DefaultChecks(), nil)
	require.NoError(t, err)
	restricted := podsecurity.LevelVersion{Level: podsecurity.LevelRestricted, Version: podsecurity.LatestVersion()}
	result := policy.AggregateCheckResults(evaluator.EvaluatePod(restricted, &pod.ObjectMeta, &pod.Spec))
	return result.ForbiddenDetail()
}

func TestThePodsOfEveryExampleAreRestricted(t *testing.T) {
	pods := 0
	eachExample(t, func(t *testing.T, _ string, resources []*unstructured.Unstructured) {
		for _, resource := range resources {
			r := renderWith(t, builtIn(t), resource, nil)
			for _, object := range r.objects {
				if _, found, _ := unstructured.NestedMap(object.Object, "spec", "template", "spec"); found {
					// Every kind of workload has its template in the same place.
					require.Empty(t, violations(t, find[appsv1.StatefulSet](r, object.GetKind(), object.GetName()).Spec.Template))
					pods++
				}
			}
		}
	})
	require.Positive(t, pods)
}

func TestASidecarIsRestrictedUnlessItSaysOtherwise(t *testing.T) {
	require.Empty(t, violations(t, render(t, "sidecars: [{name: a, image: a, securityContext: {runAsUser: 7}}]").pod()))
	require.Contains(t, violations(t, render(t, "sidecars: [{name: a, image: a, securityContext: {allowPrivilegeEscalation: true}}]").pod()),
		"allowPrivilegeEscalation")
}

func TestThePlatformCanAssignTheUser(t *testing.T) {
	pod := renderWith(t, builtIn(t), shop(t, ""), &facts{"assignedIDs": true}).pod()
	requireYAML(t, "{runAsNonRoot: true, seccompProfile: {type: RuntimeDefault}, fsGroupChangePolicy: OnRootMismatch}", pod.Spec.SecurityContext)
	require.Empty(t, violations(t, pod))
}

func TestWhatCanBeReloadedLeavesThePodAlone(t *testing.T) {
	changed := shop(t, `
		instances: 5
		storage: {size: 9Gi}
		parameters: {max_connections: 300}
		hba: [hostssl all all 10.0.0.0/8 scram-sha-256]
		services: {primary: {type: NodePort}}
		deletionPolicy: Delete`)
	later := facts{"initialized": true, "startup": facts{"state": "Open"}, "password": "new", "member": facts{"certificate": "c", "key": "k"}}
	require.Equal(t, render(t, "").pod(), renderWith(t, builtIn(t), changed, &later).pod())
}

func TestSpellingChangesNoObject(t *testing.T) {
	require.Equal(t,
		render(t, "version: 17\nsidecars: [{name: a, image: a, ports: [{containerPort: 1}]}]").json(),
		render(t, "version: '17'\nsidecars: [{name: a, image: a, ports: [{containerPort: 1, protocol: TCP}]}]").json())
}

func TestTheImageIsChosenThenPinnedThenTheDefault(t *testing.T) {
	newer, err := rules.Load(rules.Settings{AgentImage: "agent:2", Images: map[string]string{"17": "postgres:2"}}, "")
	require.NoError(t, err)
	images := func(spec string, observed *facts) []string {
		pod := renderWith(t, newer, shop(t, spec), observed).pod().Spec
		return []string{pod.Containers[0].Image, pod.InitContainers[0].Image}
	}
	pinned := &facts{"image": "postgres:1", "initialized": true}
	require.Equal(t, []string{"postgres:2", "agent:2"}, images("", nil))
	require.Equal(t, []string{"postgres:1", "agent:2"}, images("", pinned))
	require.Equal(t, []string{"mine", "agent:2"}, images("image: mine", pinned))

	(*pinned)["resolved"] = map[string]string{"image": "postgres:1", "digest": "sha256:1", "revision": "r", "template": "t"}
	require.Equal(t, []string{"postgres:1@sha256:1", "agent:2"}, images("", pinned))
	require.Equal(t, []string{"mine", "agent:2"}, images("image: mine", pinned))
}

func TestVersions14To18NeedNoImage(t *testing.T) {
	for _, major := range []string{"14", "15", "16", "17", "18"} {
		require.Equal(t, "localhost/pgsteady-postgres:"+major, render(t, "version: "+major).pod().Spec.Containers[0].Image)
	}
}

func TestAVersionWithNoDefaultImageSaysToSetOne(t *testing.T) {
	require.ErrorContains(t, refusalOf(t, "version: 19"), "spec.image: there is no default image for PostgreSQL 19")
	postgres := render(t, "version: 19\nimage: mine").pod().Spec.Containers[0]
	require.Contains(t, postgres.Env, corev1.EnvVar{Name: "PGDATA", Value: "/pgsteady/data/19"})
}

func TestTheLongestNameGivesOnlyLegalNames(t *testing.T) {
	name := strings.Repeat("n", 52)
	resource := shop(t, "instances: 32")
	resource.SetName(name)
	resource.SetNamespace(strings.Repeat("s", 63))
	r := renderWith(t, builtIn(t), resource, nil)
	for _, object := range r.objects {
		legal := metavalidation.NameIsDNSSubdomain
		if object.GetKind() == "Service" {
			legal = metavalidation.NameIsDNS1035Label
		}
		require.Empty(t, metavalidation.ValidateObjectMetaAccessor(object, true, legal, field.NewPath(object.GetKind())))
	}
	set := find[appsv1.StatefulSet](r, "StatefulSet", name)
	for _, value := range set.Spec.Template.Labels {
		require.Empty(t, validation.IsValidLabelValue(value))
	}
	require.Empty(t, validation.IsDNS1123Label(set.Spec.ServiceName))
	require.Empty(t, validation.IsValidLabelValue(set.Name+"-0123456789"), "the revision in a pod's label")
}

// Patroni reads YAML 1.1, in which these are booleans and numbers.
func TestNamesThatLookLikeOtherTypesStayText(t *testing.T) {
	for _, namespace := range []string{"no", "0123", "1e3", "null"} {
		resource := shop(t, "")
		resource.SetName("on")
		resource.SetNamespace(namespace)
		text := find[corev1.ConfigMap](renderWith(t, builtIn(t), resource, nil), "ConfigMap", "on-members").Data["patroni.yaml"]
		var config struct{ Kubernetes map[string]any }
		require.NoError(t, yaml.Unmarshal([]byte(text), &config))
		require.Equal(t, namespace, config.Kubernetes["namespace"])
		require.Subset(t, config.Kubernetes["labels"], map[string]any{"pgsteady.io/cluster": "on"})
	}
}
