// Package logs reads the logs of containers through the API server, and merges them in time.
package logs

import (
	"encoding/json"
	"regexp"
	"slices"
	"strings"
	"time"
)

// Levels are in the order of their urgency.
var Levels = []string{"debug", "info", "warn", "error"}

// Record is one line of a log.
type Record struct {
	Time   time.Time
	Member string
	// Level and Logger are empty for a line that does not show them.
	Level, Logger string
	Message       string
	// Fields are the other keys of a line of JSON.
	Fields map[string]json.RawMessage
	// Plain is true for a line that was not JSON. Message then has all of it.
	Plain bool
	// Cut is how many bytes of an overlong line are missing.
	Cut int
}

// Reaches is true for a record of unknown level, since that could be a crash.
func (r Record) Reaches(level string) bool {
	return r.Level == "" || slices.Index(Levels, r.Level) >= slices.Index(Levels, level)
}

// parse takes the time at which the line was written, and the record before it, which it may continue.
func parse(line string, written time.Time, before Record) Record {
	record := Record{Time: written, Member: before.Member}
	if json.Unmarshal([]byte(line), &record.Fields) != nil || !take(record.Fields, "msg", &record.Message) {
		record.Fields, record.Message, record.Plain = nil, line, true
		record.Level, record.Logger = recognise(line, before)
		return record
	}
	var level string
	if json.Unmarshal(record.Fields["level"], &level) == nil && levelNamed(level) != "" {
		record.Level = levelNamed(level)
		delete(record.Fields, "level")
	}
	take(record.Fields, "logger", &record.Logger)
	take(record.Fields, "time", &record.Time)
	return record
}

// take leaves a field that is not of the expected type, so that it is still shown.
func take[Value any](fields map[string]json.RawMessage, key string, into *Value) bool {
	var value *Value
	if json.Unmarshal(fields[key], &value) != nil || value == nil {
		return false
	}
	*into = *value
	delete(fields, key)
	return true
}

// plainForms are those of members that have the agent of an earlier release. The group is the level.
var plainForms = []struct {
	logger string
	form   *regexp.Regexp
}{
	{"agent", regexp.MustCompile(`^\d{4}/\d\d/\d\d \d\d:\d\d:\d\d (DEBUG|INFO|WARN|ERROR) `)},
	{"patroni", regexp.MustCompile(`^\d{4}-\d\d-\d\d \d\d:\d\d:\d\d,\d+ (DEBUG|INFO|WARNING|ERROR|CRITICAL): `)},
	{"postgres", regexp.MustCompile(`^(?:\S.*?)??\b(DEBUG|LOG|INFO|NOTICE|WARNING|ERROR|FATAL|PANIC|DETAIL|HINT|QUERY|CONTEXT|LOCATION|STATEMENT):  `)},
	{"pgbackrest", regexp.MustCompile(`^(WARN|ERROR): `)},
}

func recognise(line string, before Record) (level, logger string) {
	// PostgreSQL puts a tab after each line break within a message.
	if strings.HasPrefix(line, "\t") {
		return before.Level, before.Logger
	}
	for _, plain := range plainForms {
		if found := plain.form.FindStringSubmatch(line); found != nil {
			if level = levelNamed(found[1]); level == "" && before.Logger == plain.logger {
				level = before.Level // DETAIL and the like belong to the line before.
			}
			return level, plain.logger
		}
	}
	return "", ""
}

func levelNamed(name string) string {
	switch strings.ToLower(name) {
	case "debug":
		return "debug"
	case "info", "log", "notice":
		return "info"
	case "warn", "warning":
		return "warn"
	case "error", "fatal", "panic", "critical":
		return "error"
	}
	return ""
}
