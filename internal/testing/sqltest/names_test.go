package sqltest

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"os"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/pgsteady/pgsteady/testenv"
)

// Whatever means something to SQL, a URI, libpq, a template, CUE or Unicode normalization.
var awkward = []string{
	"a", "Z", "0", "_", "-", " ", "'", `"`, `\`, "%", "%41", "@", ":", "/", "?", "#", "&", "=", "+", ",", ";", "--", "$0", "$$",
	"[", "]", "*", `\(a)`, "{{.Host}}", "://", "é", "e\u0301", "à", "ß", "Ω", "ﬁ", "\u00a0", "\u2028", "\ufeff", "日本", "🐘",
}

// randomText stays within a number of bytes, and reaches it exactly if asked to.
func randomText(random *rand.Rand, pieces []string, bytes int, exactly bool) string {
	if !exactly {
		bytes = 10 + random.IntN(bytes-10)
	}
	var text string
	for piece := ""; len(text+piece) <= bytes; piece = pieces[random.IntN(len(pieces))] {
		text += piece
	}
	return text + strings.Repeat("x", bytes-len(text))
}

// seed is fixed, unless PGSTEADY_SEED chooses another.
func seed(t *testing.T) uint64 {
	chosen := uint64(1)
	if text := os.Getenv("PGSTEADY_SEED"); text != "" {
		var err error
		chosen, err = strconv.ParseUint(text, 10, 64)
		require.NoError(t, err)
	}
	t.Logf("PGSTEADY_SEED=%d", chosen)
	return chosen
}

var connectionTemplates = map[string]any{
	"DSN":    "host={{.Host}} user={{.Username}} password={{.Password}} dbname={{.Database}}",
	"QUOTED": "host='{{.Host}}' port={{.Port}} user='{{.Username}}' password='{{.Password}}' dbname='{{.Database}}'",
	"URL":    "postgres://{{.Username}}:{{.Password}}@{{.Host}}:{{.Port}}/{{.Database}}",
	"QUERY":  "postgres://{{.Host}}:{{.Port}}/?user={{.Username}}&password={{.Password}}&dbname={{.Database}}",
	"CHOSEN": "host = {{.Host}}\nuser = {{.Username | conninfo}}\npassword = {{.Password | conninfo}}\ndbname = {{.Database | conninfo}}",
}

func TestEveryNameAndPasswordLogsIn(t *testing.T) {
	onBoth(t, func(t *testing.T, w *world) {
		w.start()
		random, cases := rand.New(rand.NewPCG(seed(t), uint64(w.pg.Major))), 4
		if testenv.Long() {
			cases = 25
		}
		type login struct{ database, user, password string }
		var logins []login
		var resources []manifest
		for i := range cases {
			unique, longest := w.pg.Name(fmt.Sprint("@", i)), i%2 == 0
			next := login{
				database: randomText(random, awkward, 63-len("_writer")-len(unique), longest) + unique,
				user:     randomText(random, awkward, 63-len(unique), longest) + unique,
				password: randomText(random, append([]string{"\n", "\t", "\r", "\x01"}, awkward...), 200, false),
			}
			name := fmt.Sprint("case", i)
			database, role := w.database(name, dropped), w.role(name, "password: {secretKeyRef: {name: chosen-"+name+"}}")
			database.Object["spec"].(map[string]any)["name"] = next.database
			spec := role.Object["spec"].(map[string]any)
			spec["name"], spec["access"] = next.user, []any{map[string]any{"database": next.database, "level": "Owner"}}
			templates := map[string]any{"JSON": "[{{.Database | json}}, {{.Username | json}}, {{ .Password|json }}]", "RAW": "<{{.Password}}>"}
			for key, template := range connectionTemplates {
				templates[key] = template
			}
			spec["secret"] = map[string]any{"templates": templates}
			w.apply(w.secret("chosen-"+name, "password", next.password), database, role)
			logins, resources = append(logins, next), append(resources, database, role)
		}
		for i, wanted := range logins {
			name := fmt.Sprint("case", i)
			w.await(w.role(name), "Ready")
			keys := w.keys(name)
			require.Equal(t, wanted, login{keys["dbname"], keys["username"], keys["password"]})
			require.Equal(t, "<"+wanted.password+">", keys["RAW"])
			var decoded []string
			require.NoError(t, json.Unmarshal([]byte(keys["JSON"]), &decoded))
			require.Equal(t, []string{wanted.database, wanted.user, wanted.password}, decoded)
			for _, key := range []string{"uri", "DSN", "QUOTED", "URL", "QUERY", "CHOSEN"} {
				identity, err := w.psql(keys[key], "CREATE TABLE "+key+" (); SELECT current_database(), session_user")
				require.NoError(t, err, "%s: %q", key, keys[key])
				require.Equal(t, wanted.database+"|"+wanted.user, identity, key)
			}
			w.requireUntold(w.role(name), wanted.password)
		}
		w.delete(resources...)
		w.awaitGone(resources...)
		require.Empty(t, w.pg.Query("postgres", "SELECT datname::text FROM pg_database WHERE strpos(datname, '@') > 0 "+
			"UNION SELECT rolname::text FROM pg_roles WHERE strpos(rolname, '@') > 0 AND NOT starts_with(rolname, 'admin_')"))
		w.requireNoErrors()
	})
}

func TestARefusedNameComesWithItsCause(t *testing.T) {
	w := anyWorld(t)
	w.start()
	fill := func(bytes int) string { return `name: "@` + strings.Repeat("x", bytes-len(w.pg.Name("@"))) + `"` }
	for _, c := range []struct {
		resource      manifest
		reason, cause string
	}{
		{w.database("derived", fill(57), dropped), "InvalidName", `_reader" is 64 bytes long`},
		{w.role("bytes", "name: "+strings.Repeat("é", 32)), "InvalidName", "64 bytes long"},
		{w.role("control", `name: "a\u0085b"`), "InvalidName", "control character"},
		{w.database("template", "name: template1", dropped), "ReservedName", "template1"},
		{w.database("owned", "owner: "+w.pg.Admin, dropped), "ReservedName", w.pg.Admin},
		{w.role("administrator", "name: "+w.pg.Admin), "ReservedName", w.pg.Admin},
		{w.role("system", "name: pg_app"), "ReservedName", "pg_app"},
	} {
		require.NoError(t, w.Client.Create(t.Context(), c.resource))
		w.awaitRefusal(c.resource, c.reason, c.cause)
		require.Empty(t, w.live(c.resource).GetFinalizers())
	}
	for _, name := range []string{`name: ""`, `name: "a\nb"`, fill(64)} {
		require.ErrorContains(t, w.tryApply(w.role("refused", name)), "spec.name")
	}
	require.Empty(t, w.pg.Existing())
	require.Empty(t, w.made())
}
