// Package argotest runs the health checks of deploy/argocd as Argo CD does.
package argotest

import (
	"os"

	"github.com/stretchr/testify/require"
	lua "github.com/yuin/gopher-lua"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/yaml"

	"github.com/pgsteady/pgsteady/internal/testing/kubetest"
)

// Health returns what Argo CD would show for a live resource, given as kubectl names it.
func Health(s *kubetest.Space, name string) (status, message string) {
	s.T.Helper()
	var resource unstructured.Unstructured
	require.NoError(s.T, resource.UnmarshalJSON([]byte(s.Kubectl("get", name, "--output=json"))))
	text, err := os.ReadFile(kubetest.Root("deploy", "argocd", "health.yaml"))
	require.NoError(s.T, err)
	var settings corev1.ConfigMap
	require.NoError(s.T, yaml.UnmarshalStrict(text, &settings))
	kind := resource.GroupVersionKind()
	key := "resource.customizations.health." + kind.Group + "_" + kind.Kind
	require.Contains(s.T, settings.Data, key)

	// Unless it is told to, Argo CD does not open the libraries for strings and mathematics.
	interpreter := lua.NewState(lua.Options{SkipOpenLibs: true})
	defer interpreter.Close()
	lua.OpenBase(interpreter)
	interpreter.SetGlobal("obj", toLua(interpreter, resource.Object))
	require.NoError(s.T, interpreter.DoString(settings.Data[key]))
	health := interpreter.CheckTable(-1)
	return health.RawGetString("status").String(), health.RawGetString("message").String()
}

func toLua(interpreter *lua.LState, value any) lua.LValue {
	switch value := value.(type) {
	case string:
		return lua.LString(value)
	case bool:
		return lua.LBool(value)
	case int64:
		return lua.LNumber(value)
	case float64:
		return lua.LNumber(value)
	case []any:
		table := interpreter.NewTable()
		for _, item := range value {
			table.Append(toLua(interpreter, item))
		}
		return table
	case map[string]any:
		table := interpreter.NewTable()
		for key, item := range value {
			table.RawSetString(key, toLua(interpreter, item))
		}
		return table
	}
	return lua.LNil
}
