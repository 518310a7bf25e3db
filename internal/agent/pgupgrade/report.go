package pgupgrade

import (
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/pgsteady/pgsteady/internal/postgres"
)

var (
	lastPassedStep = regexp.MustCompile(`(?s)^.*(?:  ok\n|\n-----+\n)`)
	// These sentences point to files that are gone by the time anyone reads them.
	pointer     = regexp.MustCompile(`(?s)(?:A list of|Consult the last few lines).*|Failure, exiting|\*failure\*|  fatal\n`)
	logLine     = regexp.MustCompile(`(?m)^pg_(?:restore|dump|dumpall): (?:error: .*|from TOC entry .*)|(?:FATAL|PANIC|ERROR):  .*`)
	logDatabase = regexp.MustCompile(`creating (DATABASE ".*")`)
	failedLog   = regexp.MustCompile(`Consult the last few lines of "([^"]+)"`)
)

// explain says why pg_upgrade failed, and on which objects, from its output and its files in the new directory.
func explain(output, newData string) string {
	cause := postgres.OneLine(pointer.ReplaceAllString(lastPassedStep.ReplaceAllString(output, ""), " "), maxErrorBytes/2)
	if log := failedLog.FindStringSubmatch(output); log != nil {
		return cause + ": " + logErrors(log[1])
	}
	reports := os.DirFS(filepath.Join(newData, "pg_upgrade_output.d"))
	names, _ := fs.Glob(reports, "*/*.txt")
	for _, name := range names {
		objects, _ := fs.ReadFile(reports, name)
		cause += " " + strings.ReplaceAll(strings.TrimSpace(string(objects)), "\n", "; ")
	}
	return cause
}

func logErrors(path string) string {
	log, _ := os.ReadFile(path)
	lines := logLine.FindAllString(string(log), 4)
	if database := logDatabase.FindSubmatch(log); database != nil {
		lines = append([]string{string(database[1])}, lines...)
	}
	if lines == nil {
		return string(log[max(0, len(log)-maxErrorBytes/3):])
	}
	return strings.ReplaceAll(strings.Join(lines, "; "), "pg_restore: ", "")
}
