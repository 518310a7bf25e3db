package engine_test

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"

	"github.com/pgsteady/pgsteady/internal/testing/kubetest"
)

// essence is all of an object that an edit below touches.
func (b *bench) essence(manifest string) []any {
	live := b.read(manifest)
	if live == nil {
		return nil
	}
	return []any{live.GetUID(), live.GetLabels(), live.GetAnnotations(), live.GetOwnerReferences(), live.Object["spec"], live.Object["data"]}
}

func jsonPatch(object, steps string) []string {
	return []string{"patch", object, "--type=json", "--patch", "[" + steps + "]"}
}

func TestHandEditsAreUndone(t *testing.T) {
	t.Parallel()
	const container = "/spec/template/spec/containers/0"
	login, settings := data(secret("login", "one")), configMap("settings", "1")
	all := []string{service, statefulSet, login, settings, part("bulb")}
	b := startWith(t, all...)
	for _, edit := range []struct {
		name, object string
		kubectl      []string
	}{
		{"a changed value", settings, jsonPatch("configmap/settings", "{op: replace, path: /data/value, value: x}")},
		{"a removed value", settings, jsonPatch("configmap/settings", "{op: remove, path: /data}")},
		{"a removed owner", settings, jsonPatch("configmap/settings", "{op: remove, path: /metadata/ownerReferences}")},
		{"a removed label", settings, []string{"label", "configmap/settings", "app.kubernetes.io/managed-by-"}},
		{"a changed record", settings, []string{"annotate", "--overwrite", "configmap/settings", "pgsteady.io/resource=Gadget/other"}},
		{"a changed password", login, jsonPatch("secret/login", "{op: replace, path: /data/password, value: eA==}")},
		{"data without any mark", login, jsonPatch("secret/login", "{op: remove, path: /metadata/labels}, {op: remove, path: /metadata/annotations}")},
		{"a changed port", service, jsonPatch("service/web", "{op: replace, path: /spec/ports/0/port, value: 81}")},
		{"a port changed by another tool", service, append(jsonPatch("service/web", "{op: replace, path: /spec/ports/0/port, value: 82}"), "--field-manager=dashboard")},
		{"a changed protocol", service, jsonPatch("service/web", "{op: replace, path: /spec/ports/0/protocol, value: UDP}")},
		{"an added port", service, jsonPatch("service/web", "{op: add, path: /spec/ports/-, value: {name: more, port: 90}}")},
		{"a changed default", service, jsonPatch("service/web", "{op: replace, path: /spec/type, value: NodePort}")},
		{"a field with defaults of its own", service, jsonPatch("service/web", "{op: replace, path: /spec/sessionAffinity, value: ClientIP}")},
		{"an added selector", service, jsonPatch("service/web", "{op: add, path: /spec/selector/more, value: x}")},
		{"an added command", statefulSet, jsonPatch("statefulset/web", "{op: add, path: "+container+"/command, value: [sleep]}")},
		{"an added probe", statefulSet, jsonPatch("statefulset/web", "{op: add, path: "+container+"/livenessProbe, value: {tcpSocket: {port: 80}}}")},
		{"an added container", statefulSet, jsonPatch("statefulset/web", "{op: add, path: "+container+", value: {name: more, image: more}}")},
		{"a renamed container", statefulSet, jsonPatch("statefulset/web", "{op: replace, path: "+container+"/name, value: other}")},
		{"a changed container port", statefulSet, jsonPatch("statefulset/web", "{op: replace, path: "+container+"/ports/0/containerPort, value: 81}")},
		{"reordered variables", statefulSet, jsonPatch("statefulset/web", "{op: move, from: "+container+"/env/1, path: "+container+"/env/0}")},
		{"a variable added by k3s", statefulSet, []string{"set", "env", "statefulset/web", "D=d", "--field-manager=k3s"}},
		{"an added variable", statefulSet, []string{"set", "env", "statefulset/web", "C=c"}},
		{"a scale", statefulSet, []string{"scale", "statefulset/web", "--replicas=1"}},
		{"an added field of a custom kind", part("bulb"), jsonPatch("part/bulb", "{op: add, path: /spec/more, value: {deep: 1}}")},
	} {
		before := b.essence(edit.object)
		require.NotContains(t, b.Kubectl(edit.kubectl...), "no change", edit.name)
		b.Await(edit.name+" to be undone", func() error {
			if now := b.essence(edit.object); !reflect.DeepEqual(now, before) {
				return fmt.Errorf("it is\n%v, not\n%v", now, before)
			}
			return nil
		})
	}
	b.poke()
	since := time.Now()
	b.poke()
	require.Empty(t, b.writes(since))
	require.Empty(t, b.operator.Logs("level=ERROR"))
}

func TestARestartAnnotationAndWhatControllersAddAreKept(t *testing.T) {
	t.Parallel()
	b := startWith(t, service, statefulSet)
	since := time.Now()
	b.Kubectl("rollout", "restart", "statefulset/web")
	b.Kubectl("label", "statefulset/web", "team=shop")
	b.Kubectl(append(jsonPatch("statefulset/web",
		"{op: add, path: /spec/template/spec/containers/-, value: {name: mesh, image: mesh}}"), "--field-manager=mesh")...)
	b.Kubectl(append(jsonPatch("service/web", "{op: add, path: /spec/ports/-, value: {name: mesh, port: 90}}"), "--field-manager=mesh")...)
	b.poke()
	require.Empty(t, b.ObjectWrites(since))

	b.Kubectl("patch", "statefulset/web", "--patch", "spec: {template: {metadata: {annotations: {by: hand}}}}")
	b.want(strings.Replace(service, "app: web", "app: other", 1), strings.Replace(statefulSet, "web:1", "web:2", 1))
	b.await("Applied")
	set := kubetest.AwaitObject(b.Space, "web", "to lose the edit", func(set *appsv1.StatefulSet) bool { return set.Spec.Template.Annotations["by"] == "" })
	require.Contains(t, set.Spec.Template.Annotations, "kubectl.kubernetes.io/restartedAt")
	require.Equal(t, "shop", set.Labels["team"])
	containers := set.Spec.Template.Spec.Containers
	require.Len(t, containers, 2)
	require.Equal(t, []string{"registry.example/web:2", "mesh"}, []string{containers[0].Image, containers[1].Image})
	require.Len(t, kubetest.Get[corev1.Service](b.Space, "web").Spec.Ports, 2)
}

func TestWhatAPersonAddsToDataStays(t *testing.T) {
	t.Parallel()
	kept := data(part("kept"))
	b := startWith(t, kept)
	b.Kubectl(jsonPatch("part/kept", "{op: add, path: /spec/source, value: snapshot}")...)
	b.want(strings.Replace(kept, "size: 1", "size: 2", 1))
	b.await("Applied")
	require.Equal(t, map[string]any{"size": int64(2), "source": "snapshot"}, b.read(kept).Object["spec"])
}

func TestHandEditsOfARenamedKubectlAreUndone(t *testing.T) {
	t.Parallel()
	withVariable := strings.Replace(statefulSet, "name: A,", "name: OLD,", 1)
	require.NotEqual(t, statefulSet, withVariable)
	b := startWith(t, withVariable)
	kubetest.AwaitObject(b.Space, "web", "to have a revision", func(set *appsv1.StatefulSet) bool { return set.Status.UpdateRevision != "" })
	b.want(statefulSet)
	b.await("Applied")
	before := b.essence(statefulSet)
	for _, program := range []string{"k3s", "any-name"} {
		renamed := filepath.Join(t.TempDir(), program)
		require.NoError(t, os.Symlink(b.API.KubectlPath, renamed))
		edits := [][]string{
			{"set", "env", "statefulset/web", "C=c"},
			{"patch", "statefulset/web", "--patch", "spec: {minReadySeconds: 5}"},
		}
		// This command writes under the name of its binary, and an unknown name could be a controller's.
		if program == "k3s" {
			edits = append(edits, []string{"rollout", "undo", "statefulset/web", "--to-revision=" + b.revisionWith("OLD")})
		}
		for _, edit := range edits {
			command := exec.CommandContext(t.Context(), renamed, append(edit, "--kubeconfig", b.API.Kubeconfig, "--namespace", b.Name, "--cache-dir", filepath.Dir(renamed))...)
			output, err := command.CombinedOutput()
			require.NoError(t, err, string(output))
			b.Await(fmt.Sprint(program, edit, " to be undone"), func() error {
				if now := b.essence(statefulSet); !reflect.DeepEqual(now, before) {
					return fmt.Errorf("it is\n%v, not\n%v; %v", now, before, b.read(statefulSet).GetManagedFields())
				}
				return nil
			})
		}
	}
}

// revisionWith is the number of the StatefulSet's revision that has this text.
func (b *bench) revisionWith(text string) string {
	var revisions appsv1.ControllerRevisionList
	require.NoError(b.T, b.Client.List(b.T.Context(), &revisions))
	at := slices.IndexFunc(revisions.Items, func(revision appsv1.ControllerRevision) bool {
		return strings.Contains(string(revision.Data.Raw), text)
	})
	require.GreaterOrEqual(b.T, at, 0)
	return strconv.FormatInt(revisions.Items[at].Revision, 10)
}
