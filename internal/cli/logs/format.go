package logs

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/pgsteady/pgsteady/internal/cli/colour"
)

// prose are the fields of PostgreSQL that get lines of their own.
var prose = []string{"detail", "hint", "internal_query", "context", "statement"}

// bookkeeping are those of its fields that only the JSON shows.
var bookkeeping = []string{"timestamp", "session_id", "session_start", "line_num", "vxid", "leader_pid", "txid", "query_id", "ps", "remote_port", "cursor_position"}

// Text indents every line after the first, so that no message can pass for another record.
func (r Record) Text(palette colour.Palette) string {
	level := fmt.Sprintf("%-5s", cmp.Or(r.Level, "-"))
	switch r.Level {
	case "error":
		level = palette.Red(level)
	case "warn":
		level = palette.Yellow(level)
	}
	text := fmt.Sprintf("%s %s %s %-10s %s", r.Time.UTC().Format("2006-01-02T15:04:05.000Z"), palette.Bold(r.Member), level,
		colour.Escape(cmp.Or(r.Logger, "-")), indented(r.Message))
	for _, key := range slices.Sorted(maps.Keys(r.Fields)) {
		if r.Logger != "postgres" || !slices.Contains(prose, key) && !slices.Contains(bookkeeping, key) {
			text += " " + colour.Escape(key+"="+string(r.Fields[key]))
		}
	}
	if r.Cut > 0 {
		text += fmt.Sprintf(" [and %d more bytes]", r.Cut)
	}
	for _, key := range prose {
		if value := string(r.Fields[key]); value != "" && r.Logger == "postgres" {
			_ = json.Unmarshal(r.Fields[key], &value) // What is no string is shown as JSON.
			text += "\n    " + key + ": " + indented(value)
		}
	}
	return text + "\n"
}

func indented(text string) string {
	lines := strings.Split(strings.TrimSuffix(text, "\n"), "\n")
	for at, line := range lines {
		lines[at] = colour.Escape(strings.ReplaceAll(line, "\t", "    "))
	}
	return strings.Join(lines, "\n    ")
}

// JSON is one line: the record as it was logged, and the key pod.
func (r Record) JSON() string {
	fields := map[string]any{"time": r.Time.UTC().Format(time.RFC3339Nano), "msg": r.Message}
	for key, value := range r.Fields {
		fields[key] = value
	}
	for key, value := range map[string]string{"pod": r.Member, "level": r.Level, "logger": r.Logger} {
		if value != "" {
			fields[key] = value
		}
	}
	if r.Cut > 0 {
		fields["cut_bytes"] = r.Cut
	}
	var encoded, text strings.Builder
	encoder := json.NewEncoder(&encoded)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(fields) // All of them came from JSON.
	// JSON allows some control characters within a string. Ranging also replaces invalid UTF-8.
	for _, char := range strings.TrimSuffix(encoded.String(), "\n") {
		if colour.IsControl(char) {
			fmt.Fprintf(&text, `\u%04x`, char)
		} else {
			text.WriteRune(char)
		}
	}
	return text.String() + "\n"
}
