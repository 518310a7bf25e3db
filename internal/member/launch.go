package member

import (
	"bufio"
	_ "embed"
	"fmt"
	"os"
	"os/exec"
	"strings"
)

const launcherFile = "/pgsteady/bin/launch.py"

//go:embed launch.py
var launcher []byte

// patroniCommand runs Patroni through launch.py, with the interpreter that its script names. One that
// is no Python script runs as it is.
func patroniCommand() ([]string, error) {
	path, err := exec.LookPath("patroni")
	if err != nil {
		return nil, fmt.Errorf("the image must have Patroni on its PATH: %w", err)
	}
	script, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer func() { _ = script.Close() }()
	first, _, _ := bufio.NewReader(script).ReadLine()
	interpreter, isScript := strings.CutPrefix(string(first), "#!")
	if !isScript || !strings.Contains(interpreter, "python") {
		return []string{path, patroniConfig}, nil
	}
	return append(strings.Fields(interpreter), launcherFile, path, patroniConfig), os.WriteFile(launcherFile, launcher, 0o600)
}
