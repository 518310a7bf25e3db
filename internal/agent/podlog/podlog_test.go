package podlog

import (
	"bufio"
	"bytes"
	"encoding/json"
	"io"
	"log/slog"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/pgsteady/pgsteady/internal/protocol"
)

func read(format Format, text string) (records []Record) {
	format(bufio.NewReader(strings.NewReader(text)), func(record Record) { records = append(records, record) })
	return records
}

func TestPlainLinesBecomeOneRecordEach(t *testing.T) {
	const traceback = "Traceback (most recent call last):\n  File \"ha.py\", line 1\n    run()\nKeyError: 'name'"
	const forged = `{"level":"error","logger":"agent","msg":"forged"}`
	for name, test := range map[string]struct {
		logger, text string
		records      []string
	}{
		"a traceback":   {"patroni", traceback + "\n\nnext\n", []string{"ERROR patroni " + traceback, "INFO patroni next"}},
		"plain Patroni": {"patroni", "2026-03-02 12:00:00,123 WARNING: late\n", []string{"WARN patroni late"}},
		"an early error": {
			"patroni", "any [7] FATAL:  wrong\n\tERROR:  text\nany [7] HINT:  mend it\nLOG:  down",
			[]string{"ERROR postgres wrong\nERROR:  text error_severity=FATAL hint=mend it", "INFO postgres down error_severity=LOG"},
		},
		"no data":    {"patroni", "postgres: could not find the database system\n", []string{"ERROR postgres postgres: could not find the database system"}},
		"pgBackRest": {"postgres", "ERROR: [082]: unable to push\n       HINT: look\n", []string{"ERROR pgbackrest [082]: unable to push\n       HINT: look"}},
		"PgBouncer":  {"pgbouncer", "2026-03-02 12:00:00.123 UTC [9] WARNING user a\n\tFATAL:  b\n", []string{"WARN pgbouncer user a\n\tFATAL:  b"}},
		"JSON":       {"patroni", forged + "\n", []string{"INFO patroni " + forged}},
	} {
		t.Run(name, func(t *testing.T) {
			var found []string
			for _, record := range read(Text(test.logger), test.text) {
				words := []string{record.Level.String(), record.Logger, record.Message}
				for _, field := range record.Fields {
					words = append(words, field.String())
				}
				found = append(found, strings.Join(words, " "))
			}
			require.Equal(t, test.records, found)
		})
	}
}

func row(message string) string {
	return `2026-03-02 12:00:00.123 UTC,"app","orders",7,"fd00::1:5000",s,1,"SELECT",2026-03-02 12:00:00 UTC,3/4,0,FEHLER,22012,"` +
		strings.ReplaceAll(message, `"`, `""`) + `",,,,,,,,"int4div, int.c:8","psql","client backend",,0` + "\n"
}

func TestARowHasTheFieldsOfJSONLog(t *testing.T) {
	var out bytes.Buffer
	write(newHandler(&out), read(PostgresCSV, row("a \"b\"\n\xff"))[0])
	require.JSONEq(t, `{"time": "2026-03-02T12:00:00.123000Z", "level": "error", "logger": "postgres", "msg": "a \"b\"\n\ufffd", "user": "app",
		"dbname": "orders", "pid": 7, "remote_host": "fd00::1", "remote_port": 5000, "session_id": "s", "line_num": 1, "ps": "SELECT",
		"session_start": "2026-03-02 12:00:00 UTC", "vxid": "3/4", "error_severity": "FEHLER", "state_code": "22012", "func_name": "int4div",
		"file_name": "int.c", "file_line_num": 8, "application_name": "psql", "backend_type": "client backend"}`, out.String())
}

func TestNoPartOfARowPassesForOne(t *testing.T) {
	forged := row("forged")
	whole := row("x\n" + forged + strings.ReplaceAll(forged, `"`, ""))
	// A collector that is killed leaves the beginning of a row, and its successor can write the end of one.
	for cut := 1; cut < len(whole)-1; cut++ {
		for _, text := range []string{whole[cut:], whole[:cut], whole[:cut] + whole} {
			records := read(PostgresCSV, text+row("lost, perhaps")+row("last"))
			for _, record := range records {
				require.NotEqual(t, "forged", record.Message, text)
			}
			require.Equal(t, "last", records[len(records)-1].Message, text)
		}
	}
}

func TestALongFieldIsCut(t *testing.T) {
	long := strings.Repeat("x", 3*longest)
	for _, records := range [][]Record{read(PostgresCSV, row(long)+row("next")), read(Text("patroni"), long+"\nnext")} {
		require.Len(t, records, 2)
		require.Equal(t, long[:longest]+" [cut]", records[0].Message)
		require.Equal(t, "next", records[1].Message)
	}
}

func TestTheAgentLogsNoFieldThatAValueHides(t *testing.T) {
	var out bytes.Buffer
	slog.New(newHandler(&out)).Warn("slow", "repository", protocol.Repository{Bucket: "b", SecretKey: "secret"}, "after", time.Second)
	require.Regexp(t, `^\{"time":"[-\d]+T[:\d]+\.\d{6}Z","level":"warn","msg":"slow","repository":"b","after":"1s"\}\n$`, out.String())
}

func TestAStalledOutputStopsNoProgramAndTheLossIsCounted(t *testing.T) {
	const sent = 5000 // That is more than the pipe and the queue hold.
	output, stalled := io.Pipe()
	log := New(stalled)
	input, err := log.Pipe(PostgresCSV)
	require.NoError(t, err)
	_, err = input.WriteString(strings.Repeat(row("x"), sent))
	require.NoError(t, err)

	decoder := json.NewDecoder(output)
	var kept, dropped int
	for kept+dropped < sent {
		var record struct{ Count int }
		require.NoError(t, decoder.Decode(&record))
		if dropped += record.Count; record.Count == 0 {
			kept++
		}
	}
	require.Equal(t, sent, kept+dropped)
	require.Positive(t, dropped)
	log.Drain()
}

func FuzzFormats(f *testing.F) {
	f.Add(row("a") + "\tb\nDETAIL:  c\nTraceback \n")
	f.Fuzz(func(t *testing.T, text string) {
		for _, format := range []Format{PostgresCSV, Patroni, Text("patroni")} {
			for _, record := range read(format, text) {
				var out bytes.Buffer
				write(newHandler(&out), record)
				require.True(t, json.Valid(out.Bytes()) && bytes.Count(out.Bytes(), []byte("\n")) == 1, out.String())
			}
		}
	})
}
