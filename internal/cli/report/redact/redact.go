// Package redact takes the secrets out of objects and logs, in three ways that back each other up: it masks the
// fields that can hold one, it masks text that has the shape of one, and it masks every value that is known to be one.
package redact

import (
	"cmp"
	"encoding/base64"
	"encoding/json"
	"maps"
	"net/url"
	"regexp"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
)

// Mask stands for what was taken out.
const Mask = "[redacted]"

// A Redactor must see all Secrets and objects before it is asked for any text. The zero value knows no secret yet.
type Redactor struct {
	// known is true for a value that is certainly a secret, and false for one that may be.
	known  map[string]bool
	public []string
	// replacer is built when it is first needed.
	replacer *strings.Replacer
}

var (
	secretName = regexp.MustCompile(`(?i)pass|pwd|secret|token|key|credential`)
	// publicKey matches the keys of a Secret that only say where to connect.
	publicKey = regexp.MustCompile(`^(host|port|dbname|database|username|user|sslmode|type|provider|logins|.*\.crt)$`)
)

// Public names words that are all over a report, and so are masked only if a key says that they are a password.
func (r *Redactor) Public(words ...string) { r.public, r.replacer = append(r.public, words...), nil }

// LearnSecret remembers the values of a Secret.
func (r *Redactor) LearnSecret(secret *corev1.Secret) {
	for key, value := range secret.Data {
		if publicKey.MatchString(key) {
			r.Public(string(value))
		} else {
			r.learn(key, string(value))
		}
	}
}

// learn also takes the parts of a value: the lines of a private key, the keys in JSON, and the password in a URI.
func (r *Redactor) learn(name, value string) {
	value = strings.TrimSpace(value)
	isCertain := secretName.MatchString(name)
	// To mask a value such as "on" or "info" everywhere would leave nothing to read.
	if len(value) < 4 || len(value) < 8 && !isCertain || strings.HasPrefix(value, "-----") && !strings.Contains(value, "\n") {
		return
	}
	if r.known == nil {
		r.known = map[string]bool{}
	}
	r.known[value], r.replacer = r.known[value] || isCertain, nil
	var fields map[string]any
	if json.Unmarshal([]byte(value), &fields) == nil {
		r.learnFields(fields)
	} else if strings.Contains(value, "\n") {
		for line := range strings.Lines(value) {
			r.learn("", line)
		}
	} else if uri, err := url.Parse(value); err == nil && uri.User != nil {
		password, _ := uri.User.Password()
		r.learn("password", password)
	}
}

func (r *Redactor) learnFields(fields map[string]any) {
	for name, value := range fields {
		switch value := value.(type) {
		case map[string]any:
			r.learnFields(value)
		case string:
			if secretName.MatchString(name) {
				r.learn(name, value)
			}
		}
	}
}

// spellings are the ways in which programs pass a value on.
func spellings(value string) []string {
	quoted, _ := json.Marshal(value) // A string always encodes.
	return []string{
		value, string(quoted[1 : len(quoted)-1]), strings.ReplaceAll(value, "'", "''"), url.QueryEscape(value), url.PathEscape(value),
		base64.RawStdEncoding.EncodeToString([]byte(value)), base64.RawURLEncoding.EncodeToString([]byte(value)),
	}
}

func (r *Redactor) withoutKnown(text string) string {
	if r.replacer == nil {
		var all, pairs []string
		for value := range maps.Keys(r.known) {
			if r.known[value] || !slices.Contains(r.public, value) {
				all = append(all, spellings(value)...)
			}
		}
		// Where one value begins with another, the first in the list wins.
		slices.SortFunc(all, func(a, b string) int { return cmp.Compare(len(b), len(a)) })
		for _, spelling := range all {
			pairs = append(pairs, spelling, Mask)
		}
		r.replacer = strings.NewReplacer(pairs...)
	}
	return r.replacer.Replace(text)
}

// shapes are secrets in any text. The first group stays. Where the end of a value cannot be told for certain, all the rest goes.
var shapes = []*regexp.Regexp{
	regexp.MustCompile(`(?s)()-----BEGIN [A-Z ]*PRIVATE KEY.*`),
	regexp.MustCompile(`(?m)()^[A-Za-z0-9+/]{64}$`),
	regexp.MustCompile(`()(?:SCRAM-SHA-256\$\S+|\bmd5[0-9a-f]{32}|\beyJ[\w-]{8,}\.[\w-]+\.[\w-]*|\b(?:AKIA|ASIA)[A-Z0-9]{16})`),
	regexp.MustCompile(`(://[^\s:/@]*:)\S+@`),
	regexp.MustCompile(`(?i)([?&](?:sig|[\w-]*signature|[\w-]*credential)=)[^\s&"]+`),
	regexp.MustCompile(`(?i)(\bauthorization"?[:=] ?).*`),
	regexp.MustCompile(`(?is)((?:password|passwd|pwd|passphrase|[-_]pass|secrets?|token|[-_](?:access|api|private)?key|(?:secret|access|api|relay)key)(?:\\?["'] ?[:=]| ?=) ?).+`),
	regexp.MustCompile(`(?is)(\bpassword\s*)(?:[eE]?'|[uU]&'|\$\w*\$).*`),
	regexp.MustCompile(`(?s)(\bat or near |\binvalid input [^:]*: |--query=|\bLINE \d+: ).*`),
}

// serverError matches where another program begins to quote PostgreSQL.
var serverError = regexp.MustCompile(`\b(?:ERROR|FATAL|DETAIL|STATEMENT):  |\b(?:ERROR|FATAL): .*\(SQLSTATE `)

// Text masks what is known to be a secret, and what has the shape of one.
func (r *Redactor) Text(text string) string {
	text = r.withoutKnown(text)
	if said := serverError.FindStringIndex(text); said != nil {
		text = text[:said[0]] + withoutValues(text[said[0]:])
	}
	for _, shape := range shapes {
		text = shape.ReplaceAllString(text, "${1}"+Mask)
	}
	return text
}
