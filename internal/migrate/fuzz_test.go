package migrate

import (
	"net/url"
	"strings"
	"testing"
	"text/template"
	"unicode/utf8"

	"github.com/stretchr/testify/require"
)

// The oracle runs a template as movetokube does, on real values.
func FuzzATranslatedTemplateGivesWhatGoGives(f *testing.F) {
	for _, source := range []string{
		"{{.Host}} {{- .Hostname }}:{{.Port}}", "{{.Password | urlquery}}", `{{printf "%s/%v%%" .Role .Database}}`,
		`{{with $p := .Password}}{{print $p "}" .}}{{end}}`, `{{if and (ne .Port "") (not .UriArgs)}}a{{else}}{{or "" .Role}}{{end}}`,
		`{{"a=b c" | mergeUriArgs | urlquery}}`, `{{.}}`, "{ {{.Role}}}",
		`{{printf .Password}}`, `{{printf (print .Password "%s") .Role}}`, `{{"\x00Password\x00"}}`, "\x00{{.Role}}", `{{"\xff"}}`,
	} {
		f.Add(source)
	}
	const uriArgs = "sslmode=require"
	values := map[string]string{"Address": "h:1", "Host": "h", "Port": "1", "Username": "a&b", "Password": "5%s/'x", "Database": "d%"}
	var pairs []string
	for name, value := range values {
		pairs = append(pairs, "{{."+name+"}}", value, "{{."+name+" | uri}}", url.QueryEscape(value))
	}
	fill := strings.NewReplacer(pairs...)
	f.Fuzz(func(t *testing.T, source string) {
		translated, err := translateTemplate(source, uriArgs)
		if err != nil {
			return
		}
		require.True(t, utf8.ValidString(translated), "JSON would not carry it")
		theirs, err := template.New("").Funcs(template.FuncMap{"mergeUriArgs": templateFunctions(uriArgs)["mergeUriArgs"]}).Parse(source)
		require.NoError(t, err)
		var want strings.Builder
		require.NoError(t, theirs.Execute(&want, map[string]string{
			"Host": values["Address"], "Hostname": values["Host"], "Port": values["Port"], "Role": values["Username"],
			"Password": values["Password"], "Database": values["Database"], "UriArgs": uriArgs,
		}))
		require.Equal(t, want.String(), fill.Replace(translated))
	})
}
