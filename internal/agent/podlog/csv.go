package podlog

import (
	"bufio"
	"log/slog"
	"net"
	"strconv"
	"strings"
	"time"
)

// columns are those of csvlog, which is the same from PostgreSQL 14 to 18, under the names of jsonlog, which 14 lacks:
// https://www.postgresql.org/docs/current/runtime-config-logging.html#RUNTIME-CONFIG-LOGGING-CSVLOG.
var columns = []string{
	"timestamp", "user", "dbname", "pid", "remote_host", "session_id", "line_num", "ps", "session_start", "vxid", "txid", "error_severity",
	"state_code", "message", "detail", "hint", "internal_query", "internal_position", "context", "statement", "cursor_position", "location",
	"application_name", "backend_type", "leader_pid", "query_id",
}

const messageColumn, backendColumn = 13, 23

// PostgresCSV is the Format of csvlog.
func PostgresCSV(input *bufio.Reader, emit func(Record)) {
	for {
		if _, err := input.Peek(1); err != nil {
			return
		}
		if row, isWhole := readRow(input); isWhole {
			emit(recordOf(row))
		} else {
			emit(Record{Time: time.Now(), Level: slog.LevelWarn, Logger: "agent", Message: "a part of PostgreSQL's log is no record", Fields: []slog.Attr{slog.String("text", strings.Join(row, ","))}})
		}
	}
}

// readRow is not encoding/csv, which has no limit on a field, and does not tell whether one was quoted.
//
// After a collector was killed, the next one can start in the middle of a statement. PostgreSQL doubles each quote in that,
// and always quotes backend_type, so such text cannot pass for a whole row.
func readRow(input *bufio.Reader) (row []string, isWhole bool) {
	for isGenuine := false; len(row) < 2*len(columns); {
		text, isQuoted, end := readField(input)
		// A message may be empty, or all quotes. The kind of process never is.
		isGenuine = isGenuine || len(row) == backendColumn && isQuoted && strings.Trim(text, `"`) != ""
		switch row = append(row, text); end {
		case ',':
		case '\n':
			return row, isGenuine && len(row) >= len(columns) && isTime(row[0])
		default:
			rest, _ := readLine(input)
			return append(row, rest), false
		}
	}
	return row, false
}

// readField returns the byte that follows the field, which is zero at the end of the input.
func readField(input *bufio.Reader) (text string, isQuoted bool, end byte) {
	var field clipped
	next, err := input.ReadByte()
	if isQuoted = next == '"'; isQuoted {
		next, err = input.ReadByte()
	}
	for ; err == nil; next, err = input.ReadByte() {
		if isQuoted && next == '"' {
			if next, _ = input.ReadByte(); next != '"' {
				return string(field), true, next
			}
		} else if !isQuoted && (next == ',' || next == '\n' || next == '"') {
			return string(field), false, next
		}
		field.add(next)
	}
	return string(field), isQuoted, 0
}

const stampLayout = "2006-01-02 15:04:05.000"

func isTime(text string) bool {
	_, err := time.Parse(stampLayout, text[:min(len(text), len(stampLayout))])
	return err == nil
}

func recordOf(row []string) Record {
	record := Record{Time: time.Now(), Logger: "postgres", Message: row[messageColumn]}
	for at, name := range columns {
		switch text := row[at]; name {
		case "message":
		case "timestamp":
			// Any other log_timezone shows as an abbreviation, which can stand for several.
			if zone := text[len(stampLayout):]; zone == " UTC" || zone == " GMT" {
				record.Time, _ = time.Parse(stampLayout, text[:len(stampLayout)])
			}
		default:
			record.Fields = append(record.Fields, fieldsOf(name, text)...)
		}
	}
	record.Level = levelOf(record.Field("error_severity"), record.Field("state_code"))
	return record
}

// fieldsOf leaves out what is empty, and splits the columns that are several fields in jsonlog.
func fieldsOf(name, text string) []slog.Attr {
	if text == "" || name == "state_code" && text == "00000" {
		return nil
	}
	switch name {
	case "pid", "line_num", "txid", "internal_position", "cursor_position", "leader_pid", "query_id", "remote_port", "file_line_num":
		if number, err := strconv.ParseInt(text, 10, 64); err == nil && number != 0 {
			return []slog.Attr{slog.Int64(name, number)}
		}
		return nil
	case "remote_host":
		if at := strings.LastIndexByte(text, ':'); at > 0 && net.ParseIP(text[:at]) != nil || strings.Count(text, ":") == 1 {
			return append(fieldsOf("remote_port", text[at+1:]), slog.String(name, text[:at]))
		}
	case "location":
		function, place, named := strings.Cut(text, ", ")
		if !named {
			function, place = "", text
		}
		file, line, _ := strings.Cut(place, ":")
		return append(append(fieldsOf("func_name", function), fieldsOf("file_name", file)...), fieldsOf("file_line_num", line)...)
	}
	return []slog.Attr{slog.String(name, text)}
}

// levelOf takes the severity of any of the programs. One that lc_messages has translated is judged by its SQLSTATE.
func levelOf(severity, stateCode string) slog.Level {
	switch severity {
	case "DEBUG", "NOISE":
		return slog.LevelDebug
	case "LOG", "INFO", "NOTICE":
		return slog.LevelInfo
	case "WARNING", "WARN":
		return slog.LevelWarn
	case "ERROR", "FATAL", "PANIC", "CRITICAL":
		return slog.LevelError
	}
	switch {
	case stateCode == "":
		return slog.LevelInfo
	case strings.HasPrefix(stateCode, "01"):
		return slog.LevelWarn
	}
	return slog.LevelError
}
