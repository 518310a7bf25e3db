package podlog

import (
	"bufio"
	"encoding/json"
	"log/slog"
	"regexp"
	"strings"
	"time"
)

// Patroni is the Format in which launch.py sends Patroni's records.
func Patroni(input *bufio.Reader, emit func(Record)) {
	for line, ok := readLine(input); ok; line, ok = readLine(input) {
		var sent struct {
			Time           float64
			Level, Message string
		}
		record := Record{Time: time.Now(), Logger: "patroni", Message: line}
		if json.Unmarshal([]byte(line), &sent) == nil {
			record.Time, record.Level, record.Message = time.UnixMicro(int64(sent.Time*1e6)), levelOf(sent.Level, ""), sent.Message
		}
		emit(record)
	}
}

// continuation is how long a record waits for a further line. A program writes those at once.
const continuation = 50 * time.Millisecond

// Text is the Format of plain lines. Those that show no other origin get the name of the logger. No line is
// taken for JSON, so none can set a record's fields.
func Text(logger string) Format {
	return func(input *bufio.Reader, emit func(Record)) {
		lines := make(chan string, 1)
		go func() {
			defer close(lines)
			for line, ok := readLine(input); ok; line, ok = readLine(input) {
				lines <- line
			}
		}()
		for line, ok := <-lines; ok; {
			began := time.Now()
			var text string
			if text, line, ok = gather(line, lines); strings.TrimSpace(text) != "" {
				record := parseText(logger, text)
				record.Time = began
				emit(record)
			}
			if ok && line == "" {
				line, ok = <-lines
			}
		}
	}
}

// gather joins the lines of one record. next is the first line of the next record, or "" if that has yet to come.
func gather(first string, lines <-chan string) (text, next string, isOpen bool) {
	all := clipped(first)
	for inTraceback := strings.HasPrefix(first, "Traceback "); ; {
		select {
		case next, isOpen = <-lines:
		case <-time.After(continuation):
			return string(all), "", true
		}
		isIndented := strings.HasPrefix(next, "\t") || strings.HasPrefix(next, " ")
		if found := postgresLine.FindStringSubmatch(next); !isOpen || !isIndented && !inTraceback && (found == nil || details[found[1]] == "") {
			return string(all), next, isOpen
		}
		// Python ends a traceback with the exception, which it does not indent.
		inTraceback = inTraceback && isIndented
		all.add([]byte("\n" + next)...)
	}
}

var (
	// PostgreSQL writes plain lines until its collector runs, after whatever log_line_prefix there is.
	postgresLine = regexp.MustCompile(`^.*?(DEBUG|LOG|INFO|NOTICE|WARNING|ERROR|FATAL|PANIC|DETAIL|HINT|QUERY|CONTEXT|LOCATION|STATEMENT):  (.*)`)
	details      = map[string]string{"DETAIL": "detail", "HINT": "hint", "QUERY": "internal_query", "CONTEXT": "context", "LOCATION": "location", "STATEMENT": "statement"}

	// Each of these matches a severity, and then the message.
	pgBackRestLine = regexp.MustCompile(`(?s)^(?:P\d+ +)?(INFO|WARN|ERROR): (\S.*)`)
	pgBouncerLine  = regexp.MustCompile(`(?s)^\d{4}-\S+ \S+ \S+ \[\d+\] (NOISE|DEBUG|LOG|WARNING|ERROR|FATAL) (.*)`)
	patroniLine    = regexp.MustCompile(`(?s)^\d{4}-\S+ \S+ (DEBUG|INFO|WARNING|ERROR|CRITICAL): (\S.*)`)

	anyError   = regexp.MustCompile(`^(Traceback |postgres: |Error: |\S+: (error|fatal): )|\blevel=(?i:error)\b`)
	anyWarning = regexp.MustCompile(`^\S+: warning: |\blevel=(?i:warn)\b`)
)

func parseText(logger, text string) Record {
	if found := pgBouncerLine.FindStringSubmatch(text); found != nil && logger == "pgbouncer" {
		return Record{Level: levelOf(found[1], ""), Logger: logger, Message: found[2]}
	}
	if found := patroniLine.FindStringSubmatch(text); found != nil && logger == "patroni" {
		return Record{Level: levelOf(found[1], ""), Logger: logger, Message: found[2]}
	}
	if found := pgBackRestLine.FindStringSubmatch(text); found != nil {
		return Record{Level: levelOf(found[1], ""), Logger: "pgbackrest", Message: found[2]}
	}
	record := Record{Logger: logger, Message: text}
	switch {
	case anyError.MatchString(text):
		record.Level = slog.LevelError
	case postgresLine.MatchString(text):
		return postgresText(text)
	case anyWarning.MatchString(text):
		record.Level = slog.LevelWarn
	}
	if strings.HasPrefix(text, "postgres: ") {
		record.Logger = "postgres"
	}
	return record
}

// postgresText relies on the tab with which PostgreSQL begins each further line of a field.
func postgresText(text string) Record {
	var names, values []string
	for line := range strings.SplitSeq(text, "\n") {
		if found := postgresLine.FindStringSubmatch(line); found != nil && (names == nil || !strings.HasPrefix(line, "\t")) {
			names, values = append(names, found[1]), append(values, found[2])
		} else {
			values[len(values)-1] += "\n" + strings.TrimPrefix(line, "\t")
		}
	}
	record := Record{Level: levelOf(names[0], ""), Logger: "postgres", Message: values[0], Fields: fieldsOf("error_severity", names[0])}
	for at, name := range names[1:] {
		if field := details[name]; field != "" && record.Field(field) == "" {
			record.Fields = append(record.Fields, fieldsOf(field, values[at+1])...)
		}
	}
	return record
}
