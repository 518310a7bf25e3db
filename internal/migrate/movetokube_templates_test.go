package migrate

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestMovetokubesTemplatesBecomePlaceholders(t *testing.T) {
	for source, want := range map[string]string{
		"":                                       "",
		"{{.Host}} {{ .Hostname }}:{{.Port}}":    "{{.Address}} {{.Host}}:{{.Port}}",
		"a {{- .Role -}} b{{/* no */}}":          "a{{.Username}}b",
		"{{.Password | urlquery}}":               "{{.Password | uri}}",
		`{{printf "%s/%v" .Role .Database}}`:     "{{.Username}}/{{.Database}}",
		"x{{if .UriArgs}}?{{.UriArgs}}{{end}}":   "x?sslmode=require",
		`{{if ne .Port ""}}:{{.Port}}{{end}}`:    ":{{.Port}}",
		`{{"sslmode=off&b=c d" | mergeUriArgs}}`: "b=c+d&sslmode=require",
	} {
		got, err := translateTemplate(source, "sslmode=require")
		require.NoError(t, err, source)
		require.Equal(t, want, got)
	}
}

func TestATemplateThatWouldComeOutWrongOrSlowlyIsNotTranslated(t *testing.T) {
	doubling := `{{$a := "aaaa"}}` + strings.Repeat(`{{$a = print $a $a}}`, 100)
	for source, want := range map[string]string{
		"{{.Username}}":                            `no entry for key "Username"`,
		"{{.Host":                                  "unclosed action",
		"{{slice .Password 0 3}}":                  `function "slice" not defined`,
		`{{printf "%q" .Password}}`:                "only %s and %v",
		`{{if eq .Port "5432"}}a{{end}}`:           "not known yet",
		`{{.Database | mergeUriArgs}}`:             "not known yet",
		`{{"{{.Host}}"}}`:                          "yields the text {{",
		"{{if 1}}{{range 9999999}}a{{end}}{{end}}": "uses range",
		`{{define "a"}}b{{end}}{{template "a" .}}`: "uses range, define or template",
		doubling: "longer than 4096",
	} {
		_, err := translateTemplate(source, "")
		require.ErrorContains(t, err, want, source)
	}
}
