package member

import (
	"bufio"
	_ "embed"
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"github.com/pgsteady/pgsteady/internal/agent/podlog"
)

const (
	launcherFile = "/pgsteady/bin/launch.py"
	rewinderFile = "/pgsteady/bin/pg_rewind.sh"
)

var (
	//go:embed launch.py
	launcher []byte
	//go:embed pg_rewind.sh
	rewinder []byte
)

// patroniCommand runs Patroni through launch.py, with the interpreter that its script names, and gives
// it the pipes to the watchdog and the log. One that is no Python script runs as it is, and without them.
func (a *agent) patroniCommand(renewals *os.File) (*exec.Cmd, error) {
	path, err := exec.LookPath("patroni")
	if err != nil {
		return nil, fmt.Errorf("the image must have Patroni on its PATH: %w", err)
	}
	script, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer func() { _ = script.Close() }()
	words, files := []string{path, patroniConfig}, []*os.File(nil)
	first, _, _ := bufio.NewReader(script).ReadLine()
	if interpreter, isScript := strings.CutPrefix(string(first), "#!"); isScript && strings.Contains(interpreter, "python") {
		words, files = append(strings.Fields(interpreter), launcherFile, path, patroniConfig), []*os.File{renewals, a.logs.patroniRecords}
	}
	patroni := exec.Command(words[0], words[1:]...) //nolint:noctx // Only shutDown and the watchdog end it.
	patroni.Stdout, patroni.Stderr, patroni.ExtraFiles = a.logs.patroniOutput, a.logs.patroniOutput, files
	patroni.Env = append(os.Environ(),
		"PGPASSFILE="+passwordFile,
		"PGSTEADY_POSTGRES_LOG="+filepath.Join(postgresLogDir, podlog.PostgresFile),
		"PGSTEADY_CLUSTER="+a.cluster,
		"PATRONI_NAME="+a.pod,
		"PATRONI_POSTGRESQL_BIN_PG_REWIND="+rewinderFile,
		"PATRONI_POSTGRESQL_CONNECT_ADDRESS="+net.JoinHostPort(a.address, "5432"),
		"PATRONI_RESTAPI_CONNECT_ADDRESS="+net.JoinHostPort(a.address, "8008"))
	return patroni, errors.Join(os.WriteFile(launcherFile, launcher, 0o600), os.WriteFile(rewinderFile, rewinder, 0o700))
}
