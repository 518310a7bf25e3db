package logs

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"path"
	"strings"
	"sync"
	"testing"
	"time"
	"unicode/utf8"

	"github.com/stretchr/testify/require"
	corev1client "k8s.io/client-go/kubernetes/typed/core/v1"
	"k8s.io/client-go/rest"

	"github.com/pgsteady/pgsteady/internal/cli/colour"
)

// serve gives a Reader logs that no real member writes on demand. The tests with nodes read real ones.
func serve(t *testing.T, logOf func(pod string) string, names ...string) Reader {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		if log := logOf(path.Base(path.Dir(request.URL.Path))); log != "" {
			fmt.Fprint(w, log)
		} else {
			http.Error(w, "no route to host", http.StatusInternalServerError)
		}
	}))
	t.Cleanup(server.Close)
	core := corev1client.NewForConfigOrDie(&rest.Config{Host: server.URL, QPS: -1})
	return Reader{Pods: core.Pods("data"), Members: func(context.Context) ([]string, error) { return names, nil }, Level: "debug", Tail: -1}
}

func read(t *testing.T, r Reader) (records []Record, notices []string) {
	t.Helper()
	r.Print = func(record Record) error { records = append(records, record); return nil }
	r.Notice = func(text string) { notices = append(notices, text) }
	require.NoError(t, r.Read(t.Context()))
	return records, notices
}

func at(second int, line string) string {
	return fmt.Sprintf("2026-01-31T12:00:%02d.5Z %s\n", second, line)
}

func TestMembersOfBothAgentsAreMergedAndNothingIsDropped(t *testing.T) {
	logs := map[string]string{
		"shop-0": at(2, `{"time":"2026-01-31T12:00:01Z","level":"info","logger":"patroni","msg":"promoted"}`) +
			at(5, `{"time":"2026-01-31T12:00:05Z","level":"error","logger":"postgres","msg":"division by zero","pid":7,"user":"app","txid":0,"statement":"SELECT\n1/0"}`) +
			at(9, `{"time":"soon","level":"loud","msg":"odd"}`),
		"shop-1": at(1, "2026/01/31 12:00:01 WARN Slow") + at(2, "2026-01-31 12:00:02,500 INFO: no action") +
			at(3, "2026-01-31 12:00:03.500 UTC [9] app@orders ERROR:  oops") + at(3, "2026-01-31 12:00:03.500 UTC [9] app@orders STATEMENT:  SELECT") +
			at(3, "\t'LOG:  '") + at(4, "2026-01-31 12:00:04.500 UTC [8] LOG:  checkpoint") + at(6, "Traceback (most recent call last):") + at(7, "null"),
	}
	reader := serve(t, func(pod string) string { return logs[pod] }, "shop-0", "shop-1", "shop-2")
	text := func(r Reader) (text string) {
		records, notices := read(t, r)
		require.Len(t, notices, 1)
		require.Contains(t, notices[0], "the log of shop-2 is missing")
		for _, record := range records {
			text += strings.TrimPrefix(record.Text(colour.Palette{}), "2026-01-31T12:00:")
		}
		return text
	}
	const errorsOn = `03.500Z shop-1 error postgres   2026-01-31 12:00:03.500 UTC [9] app@orders ERROR:  oops
03.500Z shop-1 error postgres   2026-01-31 12:00:03.500 UTC [9] app@orders STATEMENT:  SELECT
03.500Z shop-1 error postgres       'LOG:  '
`
	const end = `05.000Z shop-0 error postgres   division by zero pid=7 user="app"
    statement: SELECT
    1/0
06.500Z shop-1 -     -          Traceback (most recent call last):
07.500Z shop-1 -     -          null
09.500Z shop-0 -     -          odd level="loud" time="soon"
`
	require.Equal(t, `01.000Z shop-0 info  patroni    promoted
01.500Z shop-1 warn  agent      2026/01/31 12:00:01 WARN Slow
02.500Z shop-1 info  patroni    2026-01-31 12:00:02,500 INFO: no action
`+errorsOn+"04.500Z shop-1 info  postgres   2026-01-31 12:00:04.500 UTC [8] LOG:  checkpoint\n"+end, text(reader))
	reader.Level = "error"
	require.Equal(t, errorsOn+end, text(reader))
	reader.Tail = 5
	require.Equal(t, "03.500Z shop-1 error postgres       'LOG:  '\n"+end, text(reader), "the tail counts what has the level")

	require.ErrorContains(t, serve(t, func(string) string { return "" }, "shop-0").Read(t.Context()), "the log of shop-0 is missing")
}

func TestAnOverlongLineSaysHowMuchIsMissing(t *testing.T) {
	stamp := len(at(1, "")) - 1
	records, _ := read(t, serve(t, func(string) string { return at(1, strings.Repeat("x", longestLine-stamp+70000)) + "no time, no end" }, "shop-0"))
	require.Len(t, records, 2)
	require.True(t, strings.HasSuffix(records[0].Text(colour.Palette{}), "xx [and 70000 more bytes]\n"))
	require.Equal(t, "no time, no end", records[1].Message)
}

func TestFollowingRepeatsNothingAndTakesUpNewMembers(t *testing.T) {
	var mutex sync.Mutex
	logs, names := map[string]string{"shop-0": at(1, "old") + at(2, "last")}, []string{"shop-0"}
	reader := serve(t, func(pod string) string { mutex.Lock(); defer mutex.Unlock(); return logs[pod] })
	reader.Members = func(context.Context) ([]string, error) { mutex.Lock(); defer mutex.Unlock(); return names, nil }
	reader.Options.Follow, reader.Tail, reader.Notice = true, 1, func(string) {}
	ctx, cancel := context.WithTimeout(t.Context(), 3*time.Minute)
	defer cancel()
	var seen []string
	reader.Print = func(record Record) error {
		mutex.Lock()
		defer mutex.Unlock()
		switch seen = append(seen, record.Message); record.Message {
		case "last":
			logs["shop-0"] += at(3, "next")
		case "next":
			logs["shop-1"], names = at(4, "joined"), []string{"shop-0", "shop-1"}
		case "joined":
			cancel()
		}
		return nil
	}
	require.NoError(t, reader.Read(ctx))
	require.Equal(t, []string{"last", "next", "joined"}, seen)
}

func FuzzNoControlCharacterReachesTheTerminal(f *testing.F) {
	for _, line := range []string{
		"\x1b[2J\r\a\x9b\u009b\u202e\x7f", "{\"msg\":\"\\u001b]0;x\\u0007\\n2026 forged\u009b\",\"logger\":\"\\r\",\"k\\u001b\":[\"\u0085\xff\",\r1]}",
		`{"msg":"x","logger":"postgres","detail":"\u001b[0m\r\n","hint":[1,` + "\r2]}",
	} {
		f.Add(line)
	}
	f.Fuzz(func(t *testing.T, line string) {
		record := parse(line, time.Time{}, Record{Member: "shop-0"})
		require.True(t, json.Valid([]byte(record.JSON())))
		for _, text := range []string{strings.ReplaceAll(record.Text(colour.Palette{}), "\n    ", ""), record.JSON()} {
			require.True(t, utf8.ValidString(text))
			require.Equal(t, len(text)-1, strings.IndexFunc(text, colour.IsControl), "%q", text)
		}
	})
}
