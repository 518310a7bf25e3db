package manifest

import (
	"bytes"
	"encoding/json"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/pgsteady/pgsteady/internal/operator/cluster/rollout"
)

func FuzzAWindowIsAdmittedOnlyIfItCanBeRead(f *testing.F) {
	for _, text := range []string{"03:00-04:00", "Fri-Mon,Wed 00:00-24:00", "01:00-24:01", "Mon- 01:00-02:00", "sat 01:00-02:00", "01:00-02:00\n"} {
		f.Add(text)
	}
	// Go takes an input for hung after ten seconds, so the first must not compile the CRD.
	require.NoError(f, Admit(f.Context(), cluster(f, "name: shop", ""), "default"))
	f.Fuzz(func(t *testing.T, text string) {
		const longest = 64
		if len(text) > longest || !utf8.ValidString(text) {
			return
		}
		resource := cluster(t, "name: shop", "")
		require.NoError(t, unstructured.SetNestedStringSlice(resource.Object, []string{text}, "spec", "rollout", "windows"))
		_, unread := rollout.ParseWindow(text)
		refused := Admit(t.Context(), resource, "default")
		require.Equal(t, unread == nil, refused == nil, "%v; %v", unread, refused)
	})
}

func FuzzDepthIsThatOfTheTokens(f *testing.F) {
	for _, text := range []string{`1`, `[[],{"a":[{}]}]`, `{"[\"{":["\\",["]"]]}`} {
		f.Add([]byte(text))
	}
	f.Fuzz(func(t *testing.T, text []byte) {
		if !json.Valid(text) {
			return
		}
		depth, deepest, tokens := 0, 0, json.NewDecoder(bytes.NewReader(text))
		tokens.UseNumber()
		for token, err := tokens.Token(); err == nil; token, err = tokens.Token() {
			depth += map[json.Token]int{json.Delim('['): 1, json.Delim('{'): 1, json.Delim(']'): -1, json.Delim('}'): -1}[token]
			deepest = max(deepest, depth)
		}
		require.Equal(t, deepest, depthOf(text))
	})
}

func FuzzWhatIsReadReadsTheSameAsJSON(f *testing.F) {
	for _, text := range []string{
		"apiVersion: v1\nkind: A\nx: &x {a: [1, 2.5, no]}\nz: {<<: *x}\n---\n# none\n---\n{apiVersion: v1, kind: B}",
		`{"apiVersion": "v1", "kind": "List", "items": [{"apiVersion": "v1", "kind": "A", "text": "\ud83d\ude00 \u2028"}]}`,
		"a: &a [*a]", "[1]", "null", "kind: A",
	} {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		documents, _ := Read([]string{"-"}, strings.NewReader(text))
		for _, document := range documents {
			first, err := document.Object.MarshalJSON()
			require.NoError(t, err)
			again, err := Read([]string{"-"}, bytes.NewReader(first))
			require.NoError(t, err)
			require.Len(t, again, 1)
			second, err := again[0].Object.MarshalJSON()
			require.NoError(t, err)
			require.JSONEq(t, string(first), string(second))
		}
	})
}
