package redact

import (
	"encoding/json"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/pgsteady/pgsteady/internal/cli/logs"
)

// sequel matches the lines of plain text that go on with PostgreSQL's last message.
var sequel = regexp.MustCompile(`^\t|\b(DETAIL|HINT|QUERY|CONTEXT):  `)

// Log masks the lines of a log in place. Clients can get any text into PostgreSQL's, so of that only its own wording and the names of things stay.
func (r *Redactor) Log(records []logs.Record) {
	// In plain text, only a later line tells that a function has worded a message.
	isRaised := false
	for at, record := range slices.Backward(records) {
		records[at] = r.record(record)
		isSequel := record.Plain && sequel.MatchString(record.Message)
		if isRaised = record.Plain && (isRaised || isSequel && strings.Contains(record.Message, " at RAISE")); isRaised {
			records[at].Message, isRaised = Mask, isSequel
		}
	}
}

func (r *Redactor) record(record logs.Record) logs.Record {
	record.Fields = maps.Clone(record.Fields)
	_, hasSeverity := record.Fields["error_severity"]
	isOfServer := record.Logger == "postgres" || hasSeverity
	switch message := record.Message; {
	// The first two are a part of a record, and could begin within a literal.
	case record.Cut > 0, record.Plain && (strings.HasPrefix(message, "\t") || strings.HasPrefix(message, "{")), isRaised(record.Fields):
		record.Message = Mask
	case isOfServer:
		record.Message = withoutValues(message)
	}
	record.Message = r.Text(record.Message)
	for name, raw := range record.Fields {
		var value any
		decoder := json.NewDecoder(strings.NewReader(string(raw)))
		decoder.UseNumber()
		_ = decoder.Decode(&value) // It has been parsed before.
		if text, isText := value.(string); isText && isOfServer {
			value = serverField(name, text, record.Message == Mask)
		} else if name == "text" {
			value = Mask // The agent passes on a torn record of the server's in this field.
		}
		record.Fields[name], _ = json.Marshal(r.Strings(value))
	}
	return record
}

// isRaised is true for a message that a function has worded.
func isRaised(fields map[string]json.RawMessage) bool {
	return strings.HasPrefix(string(fields["state_code"]), `"P0`) || strings.Contains(string(fields["context"]), " at RAISE")
}

func serverField(name, text string, isRaised bool) string {
	switch {
	case name == "statement", name == "internal_query":
		return verbOf(text)
	case !slices.Contains([]string{"detail", "hint", "context"}, name):
		return text
	case isRaised:
		return Mask
	}
	return withoutValues(text)
}

var verb = regexp.MustCompile(`^(?i)\s*((?:CREATE|ALTER|DROP) (?:ROLE|USER|DATABASE|TABLE|INDEX|SCHEMA|EXTENSION|FUNCTION|SUBSCRIPTION|SYSTEM)|` +
	`SELECT|INSERT|UPDATE|DELETE|WITH|COPY|CREATE|ALTER|DROP|GRANT|REVOKE|SET|DO|CALL|VACUUM|CHECKPOINT|START_REPLICATION|BASE_BACKUP)\b`)

// verbOf says only what kind of statement it was.
func verbOf(statement string) string {
	return strings.TrimSpace(strings.TrimSpace(verb.FindString(statement)) + " " + Mask)
}

var (
	// beforeText matches what a statement, a plan or a row follows.
	beforeText = regexp.MustCompile(`(?i)\b(?:statement|query|plan|parameters|command|command was|running|(?:execute|parse|bind) [^:]*|Process \d+|AUDIT): +|=\(|contains \(|JSON data`)
	quotation  = regexp.MustCompile(`"([^"]*)"?|'|\$\w*\$`)
	// beforeName matches what the name of a thing follows.
	beforeName = regexp.MustCompile(`(?i)\b(?:file|directory|socket|address|host|server at|slot|standby|parameter|library|segment|worker|point|` +
		`role|user|database|schema|relation|table|index|column|constraint|extension|subscription|publication) $`)
	plainName = regexp.MustCompile(`^[\w./:@$ -]*$`)
)

// withoutValues cuts one of PostgreSQL's messages at the first thing that may be a client's own text.
// PostgreSQL does not escape what it quotes, so nothing after that can be trusted.
func withoutValues(message string) string {
	rest := ""
	if found := beforeText.FindStringIndex(message); found != nil {
		message, rest = message[:found[1]], verbOf(message[found[1]:])
	}
	for _, found := range quotation.FindAllStringSubmatchIndex(message, -1) {
		if before := message[:found[0]]; found[2] < 0 || !beforeName.MatchString(before) || !plainName.MatchString(message[found[2]:found[3]]) {
			return before + Mask
		}
	}
	return message + rest
}
