package redact

import (
	"encoding/base64"
	"encoding/json"
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/yaml"

	"github.com/pgsteady/pgsteady/internal/cli/logs"
)

// In these tests, every secret has "hush" in it.

const manifest = `
metadata:
  managedFields: [{manager: hush}]
  annotations:
    kubectl.kubernetes.io/last-applied-configuration: '{"spec": {"sidecars": [{"env": [{"name": "OLD", "value": "hush-earlier"}]}]}}'
    example.com/webhook: https://hooks.example/hush
    config: '{"postgresql": {"parameters": {"app.jwt": "hush", "work_mem": "4MB"}, "pg_hba": ["host all all all radius radiussecrets=hush"]}}'
spec:
  parameters: {app.pin_key: 4711, ssl_passphrase_command: echo hush, max_connections: 200, shared_preload_libraries: pg_cron}
  hba: ['host all all all ldap ldapserver=ldap.example ldapbindpasswd="a hush b"', local all app peer map=apps]
  backup: {drill: {check: {query: SELECT 'hush'}}, repository: {s3: {endpoint: "https://me:hush@store.example", secretName: s3-keys}}}
  roles: [{secret: {templates: {dsn: hush}}}]
  sidecars:
    - args: [--api-token=hush-flag, -phush]
      env: [{name: DSN, value: "postgres://app:hush-uri@db/x"}, {name: MODE, value: postgres}, {name: PGDATA, value: /pgsteady/data/17}]
      livenessProbe: {exec: {command: [check, hush]}, httpGet: {httpHeaders: [{name: X, value: hush}]}}
    - command: [/pgsteady/bin/pgsteady, member, run]
data: {patroni.yaml: "postgresql:\n  parameters:\n    app.x: hush"}
status:
  rollout: {appliedSpec: '{"sidecars": [{"env": [{"name": "A", "value": "hush"}]}]}'}
  conditions: [{message: 'init failed: ERROR: unrecognized role option "hush" (SQLSTATE 42601)'}]
`

func TestFieldsThatCanHoldASecretAreMasked(t *testing.T) {
	var object map[string]any
	require.NoError(t, yaml.Unmarshal([]byte(manifest), &object))
	var r Redactor
	r.Public("postgres")
	r.Fields(object)
	text, err := yaml.Marshal(r.Strings(object))
	require.NoError(t, err)
	require.NotContains(t, string(text), "hush")
	require.NotContains(t, string(text), "4711")
	for _, useful := range []string{"work_mem: 4MB", "max_connections: 200", "pg_cron", "all ldap", "map=apps", "store.example", "s3-keys", "name: DSN", "/pgsteady/data/17", "- member", "role option"} {
		assert.Contains(t, string(text), useful)
	}
	require.Equal(t, "postgres saw [redacted], [redacted] and [redacted]", r.Text("postgres saw hush-earlier, hush-flag and hush-uri"), "a log may repeat them")
}

func TestTheValuesOfSecretsAreMaskedInEverySpelling(t *testing.T) {
	const password = `it's "hush"/1`
	var r Redactor
	r.LearnSecret(&corev1.Secret{Data: map[string][]byte{
		"password": []byte(password + "\n"), "username": []byte("billing-app"), "PGUSER": []byte("billing-app"),
		"backups.json": []byte(`{"repository": {"bucket": "the-backups", "secretKey": "hush-in-json"}}`),
		"tls.key":      []byte("-----BEGIN X-----\nhushhushhush\n-----END X-----\n"),
	}})
	for _, text := range []string{password, `it''s "hush"/1`, `it's \"hush\"/1`, "it%27s+%22hush%22%2F1", base64.RawStdEncoding.EncodeToString([]byte(password)), "hush-in-json", "hushhushhush"} {
		assert.Equal(t, "billing-app the-backups "+Mask, r.Text("billing-app the-backups "+text))
	}
}

func TestUnknownSecretsAreMaskedByTheirShape(t *testing.T) {
	for _, text := range []string{
		"host=db password=hush", `password = 'a hush'`, `{"secretKey": "hush"}`, `{\"password\":\"hush\"}`, "--repo1-s3-key-secret=hush", "repo1-cipher-pass=hush",
		"AWS_SECRET_ACCESS_KEY=hush", "postgres://app:p@hush@db", "GET /b?sv=1&sig=hush", "Authorization: Bearer hush", "SCRAM-SHA-256$4096:hush$hush:hush",
		"eyJhbGciOiJSUzI1.hush.hush", "-----BEGIN EC PRIVATE KEY-----\nhush", "ALTER ROLE a PASSWORD\n E'x''hush'", "alter user a password $q$hush$q$",
		`syntax error at or near "hush"`, `invalid input syntax for type integer: "hush"`, "--query=SELECT hush",
	} {
		assert.NotContains(t, new(Redactor).Text(text), "hush", text)
	}
	for _, text := range []string{`password authentication failed for user "app"`, "the Secret s3-keys lacks AWS_ACCESS_KEY_ID", "http://10.0.0.1:8008/patroni", `secrets "shop" not found`} {
		assert.Equal(t, text, new(Redactor).Text(text))
	}
}

func TestOnlyPostgreSQLsOwnWordsStayInItsLog(t *testing.T) {
	const same = ""
	for message, want := range map[string]string{
		`statement: alter role app password 'hush'`:                     "statement: alter role [redacted]",
		`duration: 1.2 ms  execute <unnamed>: SELECT hush`:              "duration: 1.2 ms  execute <unnamed>: SELECT [redacted]",
		`unterminated quoted string at or near "'a" hush"`:              "unterminated quoted string at or near [redacted]",
		`unrecognized role option "hush"`:                               "unrecognized role option [redacted]",
		`parameter "app.x" changed to "hush"`:                           `parameter "app.x" changed to [redacted]`,
		`Key (token)=(hush) already exists.`:                            "Key (token)=([redacted]",
		`Failing row contains (1, hush).`:                               "Failing row contains ([redacted]",
		`Parameters: $1 = 'hush'`:                                       "Parameters: [redacted]",
		`COPY t, line 1, column a: "hush"`:                              "COPY t, line 1, column a: [redacted]",
		`2026-01-31 12:00:00.000 UTC [7] a@b STATEMENT:  hush`:          "2026-01-31 12:00:00.000 UTC [7] a@b STATEMENT:  [redacted]",
		`could not open file "pg_wal/0001": No space left on device`:    same,
		`replication slot "shop_1" does not exist`:                      same,
		`password authentication failed for user "app"`:                 same,
		`checkpoint complete: wrote 3 buffers (0.0%); write=0.001 s, x`: same,
	} {
		if want == same {
			want = message
		}
		quoted, _ := json.Marshal(message)
		got := new(Redactor).record(logs.Record{Logger: "postgres", Message: message, Fields: map[string]json.RawMessage{"detail": quoted}})
		assert.Equal(t, want, got.Message)
		assert.JSONEq(t, fmt.Sprintf("%q", want), string(got.Fields["detail"]))
	}
	for _, record := range []logs.Record{
		{Logger: "postgres", Fields: map[string]json.RawMessage{"statement": []byte(`"SELECT hush"`), "internal_query": []byte(`"hush"`)}},
		{Logger: "postgres", Message: "hush", Fields: map[string]json.RawMessage{"state_code": []byte(`"P0001"`), "hint": []byte(`"hush"`)}},
		{Logger: "agent", Fields: map[string]json.RawMessage{"error": []byte(`{"nested": ["password=hush"]}`)}},
		{Logger: "agent", Fields: map[string]json.RawMessage{"text": []byte(`"hush')"`)}},
		{Plain: true, Message: "\thush';"}, {Plain: true, Message: `{"statement": "hush`}, {Message: "hush", Cut: 1},
	} {
		assert.NotContains(t, new(Redactor).record(record).JSON(), "hush")
	}
}

func TestWhatAFunctionRaisedIsMaskedInPlainTextToo(t *testing.T) {
	var records []logs.Record
	for _, line := range []string{"[1] LOG:  before", "[2] ERROR:  hush", "\thush", "[2] HINT:  hush", "[2] CONTEXT:  PL/pgSQL function f() line 1 at RAISE", "[1] LOG:  after"} {
		records = append(records, logs.Record{Plain: true, Logger: "postgres", Message: line})
	}
	new(Redactor).Log(records)
	var got []string
	for _, record := range records {
		got = append(got, record.Message)
	}
	require.Equal(t, []string{"[1] LOG:  before", Mask, Mask, Mask, Mask, "[1] LOG:  after"}, got)
}
