package rules_test

import (
	"encoding/json"
	"net/url"
	"regexp"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/jackc/pgx/v5/pgconn"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/pgsteady/pgsteady/internal/kube/manifest"
	"github.com/pgsteady/pgsteady/internal/operator/sql/desired"
	"github.com/pgsteady/pgsteady/rules"
)

func set(t *testing.T, resource *unstructured.Unstructured, path string, value any) {
	require.NoError(t, unstructured.SetNestedField(resource.Object, value, strings.Split(path, ".")...))
}

// attempt renders a resource, or else requires a refusal: no input may make the rules fail.
func attempt(t *testing.T, resource *unstructured.Unstructured, observed *facts) (objects rendered, accepted bool) {
	if manifest.Admit(t.Context(), resource, "default") != nil || desired.Check(resource) != nil {
		return rendered{}, false
	}
	all, err := rules.Render(builtIn(t), resource, observed)
	if err != nil {
		require.ErrorIs(t, err, rules.ErrRefused)
	}
	return rendered{t, all}, err == nil
}

// Go takes an input for hung after ten seconds, so the first must not compile the CRD and the rules.
func warmUp(f *testing.F) {
	require.NoError(f, manifest.Admit(f.Context(), shop(f, ""), "default"))
	_, err := loadBuiltIn()
	require.NoError(f, err)
}

func isText(texts ...string) bool { return utf8.ValidString(strings.Join(texts, " ")) }

func FuzzClientsReadALoginAsItWasGiven(f *testing.F) {
	f.Add("app", `it's {{.Port}}\@ +%41`, "my db")
	f.Add("a:b@c", "\ufeff\u00a0\n", "/d?e=f#&")
	f.Add(`'`, `\`, "e\u0301")
	warmUp(f)
	f.Fuzz(func(t *testing.T, user, password, database string) {
		if !isText(user, password, database) || user == "" || password == "" || strings.ContainsRune(password, 0) {
			return
		}
		role := appRole(t, `secret: {templates: {
			URI: "postgres://{{.Username}}:{{.Password}}@{{.Address}}/{{.Database}}",
			PAIRS: "user={{.Username}} password={{.Password}} dbname={{.Database}}",
			QUOTED: "user='{{.Username}}' password='{{.Password}}' dbname='{{.Database}}'",
			PARTS: "user=u password=<{{.Password}}>",
			JSON: "[{{.Username | json}}, {{.Password | json}}, {{.Database | json}}]"}}`)
		set(t, role, "spec.name", user)
		set(t, role, "spec.access", []any{map[string]any{"database": database, "level": "Read"}})
		objects, accepted := attempt(t, role, &facts{"password": password, "endpoint": facts{"pooler": "fd00::1"}})
		if !accepted {
			return
		}
		data, want := find[corev1.Secret](objects, "Secret", "app").Data, []string{user, password, database}
		parsed := func(key string) *pgconn.Config {
			config, err := pgconn.ParseConfig(string(data[key]))
			require.NoError(t, err, key)
			return config
		}
		for _, key := range []string{"uri", "pooler-uri", "URI", "PAIRS", "QUOTED"} {
			config := parsed(key)
			require.Equal(t, want, []string{config.User, config.Password, config.Database}, "%s: %s", key, data[key])
		}
		require.Equal(t, "<"+password+">", parsed("PARTS").Password)
		jdbc, err := url.Parse(strings.TrimPrefix(string(data["jdbc-uri"]), "jdbc:"))
		require.NoError(t, err)
		require.Equal(t, want, []string{jdbc.Query().Get("user"), jdbc.Query().Get("password"), jdbc.Path[1:]})
		var list []string
		require.NoError(t, json.Unmarshal(data["JSON"], &list))
		require.Equal(t, want, list)
	})
}

// No escaping changes these values, so plain replacement is the oracle.
func FuzzATemplateKeepsItsText(f *testing.F) {
	for _, template := range []string{"a}} {{ .Host\n| uri }}{{.Port|json}}\\(x)$0", "user={{.Username}} a='{{.Database|raw}}'", "{{{.Host}}", "{{.Host}", "e\u0301\x00{"} {
		f.Add(template)
	}
	values := map[string]string{"Host": "h", "Address": "h", "Port": "5432", "Username": "app", "Password": "pw", "Database": "db"}
	placeholder := regexp.MustCompile(`^\s*\.(\w+)\s*(?:\|\s*(raw|uri|conninfo|json)\s*)?$`)
	fill := func(template string) (text string, valid bool) {
		for {
			literal, rest, opens := strings.Cut(template, "{{")
			if text += literal; !opens {
				return text, true
			}
			inside, rest, closes := strings.Cut(rest, "}}")
			parts := placeholder.FindStringSubmatch(inside)
			if !closes || parts == nil || values[parts[1]] == "" {
				return "", false
			}
			quote := map[string]string{"json": `"`}[parts[2]]
			text, template = text+quote+values[parts[1]]+quote, rest
		}
	}
	warmUp(f)
	f.Fuzz(func(t *testing.T, template string) {
		if !isText(template) || len(template) > 4096 || strings.Count(template, "{{") > 64 {
			return
		}
		role := appRole(t, "")
		set(t, role, "spec.access", []any{})
		set(t, role, "spec.secret.templates.KEY", template)
		objects, accepted := attempt(t, role, &facts{"password": "pw", "endpoint": facts{"host": "h", "database": "db"}})
		want, valid := fill(template)
		require.Equal(t, valid, accepted)
		if valid {
			require.Equal(t, want, string(find[corev1.Secret](objects, "Secret", "app").Data["KEY"]))
		}
	})
}

func FuzzPatroniGetsSettingsAsTheyWereGiven(f *testing.F) {
	f.Add("app.Text", `it's \ "#" \(x) <é>`, `host "a b" all all reject # \x`)
	f.Add("search_path", "\ufeffe\u0301\u2028", "# \ufeffe\u0301")
	f.Add("work_mem", "1\nport = 1", "local all all peer\rlocal all all trust")
	warmUp(f)
	f.Fuzz(func(t *testing.T, name, value, line string) {
		if !isText(name, value, line) {
			return
		}
		cluster := shop(t, "")
		set(t, cluster, "spec.parameters", map[string]any{name: value})
		set(t, cluster, "spec.hba", []any{line})
		if objects, accepted := attempt(t, cluster, nil); accepted {
			config := objects.patroni().PostgreSQL
			require.Equal(t, value, config.Parameters[strings.ToLower(name)])
			require.Equal(t, line, config.HBA[len(config.HBA)-1])
			require.NotRegexp(t, "[\x00\r\n]", name+value+line, "Patroni writes each as one line")
			require.NotRegexp(t, `\\$`, line, "it would go on in the next line")
		}
	})
}

func FuzzAPoolerParameterIsOneLineOfItsFile(f *testing.F) {
	f.Add(uint8(0), `SELECT 'é' ; # \(x) """`)
	f.Add(uint8(1), "a\n[users]")
	f.Add(uint8(2), "20")
	warmUp(f)
	f.Fuzz(func(t *testing.T, which uint8, value string) {
		names := []string{"server_reset_query", "server_check_query", "default_pool_size", "query_timeout", "server_round_robin", "client_tls_protocols"}
		name, cluster := names[int(which)%len(names)], shop(t, "")
		set(t, cluster, "spec.pooler.parameters", map[string]any{name: value})
		if !isText(value) {
			return
		}
		if objects, accepted := attempt(t, cluster, nil); accepted {
			file := func(objects rendered) string {
				return find[corev1.ConfigMap](objects, "ConfigMap", "shop-pooler").Data["pgbouncer.ini"]
			}
			require.NotRegexp(t, "[\x00\r\n]", value)
			require.Equal(t, file(render(t, "pooler: {}")), strings.Replace(file(objects), "\n"+name+" = "+value+"\n", "\n", 1))
		}
	})
}
