package sqltest

import (
	"fmt"
	"maps"
	"strings"

	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/yaml"

	"github.com/pgsteady/pgsteady/internal/testing/pgtest"
)

type manifest = *unstructured.Unstructured

const (
	dropped    = "deletionPolicy: Delete"
	retained   = "deletionPolicy: Retain"
	ownsShop   = `access: [{database: "@shop", level: Owner}]`
	ourChoice  = "password: {secretKeyRef: {name: chosen}}"
	privileged = "tenants: [{namespaceSelector: {}, privileged: true}]"
)

func (w *world) parse(text string) manifest {
	w.T.Helper()
	object := &unstructured.Unstructured{}
	require.NoError(w.T, yaml.Unmarshal([]byte(w.pg.Name(text)), object), text)
	return object
}

// resource makes a manifest. Each line of spec adds a field, or replaces an earlier one.
func (w *world) resource(kind, name string, spec ...string) manifest {
	w.T.Helper()
	object := w.parse(fmt.Sprintf("{apiVersion: pgsteady.io/v1, kind: %s, metadata: {name: %s}, spec: {}}", kind, name))
	for _, line := range spec {
		var fields map[string]any
		require.NoError(w.T, yaml.Unmarshal([]byte(w.pg.Name(line)), &fields), line)
		maps.Copy(object.Object["spec"].(map[string]any), fields)
	}
	return object
}

func (w *world) server(spec ...string) manifest {
	server := w.resource("PostgresServer", w.serverName, append([]string{
		"host: " + w.pg.Server.Host, fmt.Sprint("port: ", w.pg.Server.Port), "sslMode: disable",
		fmt.Sprintf("adminSecret: {namespace: %s, name: %s}", w.Name, w.adminSecret().GetName()), "tenants: [{namespaceSelector: {}}]",
	}, spec...)...)
	server.SetLabels(map[string]string{worldLabel: w.Name})
	return server
}

func (w *world) adminSecret() manifest {
	return w.secret("admin-"+w.serverName, "username", w.pg.Admin, "password", pgtest.Password)
}

func (w *world) database(name string, spec ...string) manifest {
	return w.onServer("PostgresDatabase", name, spec)
}

func (w *world) role(name string, spec ...string) manifest {
	return w.onServer("PostgresRole", name, spec)
}

// onServer keeps the resources of several servers in one namespace apart by the server's suffix.
func (w *world) onServer(kind, name string, spec []string) manifest {
	_, suffix, _ := strings.Cut(w.serverName, ".")
	return w.resource(kind, name+suffix, append([]string{
		fmt.Sprintf("server: {kind: PostgresServer, name: %s}", w.serverName), fmt.Sprintf(`name: "@%s"`, name),
	}, spec...)...)
}

// anotherServer returns this world with a second PostgresServer and a prefix of its own.
func (w *world) anotherServer(suffix string) *world {
	other := *w
	other.serverName, other.pg = w.Name+"."+suffix, w.pg.Fresh()
	return &other
}

// secret takes keys and values in turn, as they are.
func (w *world) secret(name string, data ...string) manifest {
	secret := w.parse("{apiVersion: v1, kind: Secret, metadata: {name: " + name + "}}")
	text := map[string]any{}
	for i := 0; i < len(data); i += 2 {
		text[data[i]] = data[i+1]
	}
	if secret.Object["stringData"] = text; strings.HasPrefix(name, "chosen") {
		secret.SetAnnotations(map[string]string{"pgsteady.io/allow-roles": "*"})
	}
	return secret
}
