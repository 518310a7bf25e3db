package sqltest

import (
	"errors"
	"fmt"
	"os/exec"
	"path/filepath"
	"strings"

	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"

	"github.com/pgsteady/pgsteady/internal/testing/kubetest"
)

// keys returns the text of a Secret that must exist.
func (w *world) keys(secret string) map[string]string {
	w.T.Helper()
	text := map[string]string{}
	for key, value := range kubetest.Get[corev1.Secret](w.Space, secret).Data {
		text[key] = string(value)
	}
	return text
}

// psql knows nothing but its connection string, and the port for one that names none.
func (w *world) psql(connection, statement string) (string, error) {
	command := exec.CommandContext(w.T.Context(), filepath.Join(w.pg.Server.BinDir, "psql"),
		"--no-psqlrc", "--no-password", "--quiet", "--tuples-only", "--no-align", "--dbname", connection, "--command", statement)
	command.Env = []string{
		"PGCLIENTENCODING=UTF8", "PGGSSENCMODE=disable", "PGPASSFILE=/nonexistent",
		"PGHOST=" + w.pg.Server.Host, fmt.Sprint("PGPORT=", w.pg.Server.Port),
	}
	output, err := command.CombinedOutput()
	if err != nil {
		return "", fmt.Errorf("%w: %s", err, output)
	}
	return strings.TrimSuffix(string(output), "\n"), nil
}

// run sends a statement with the uri of a Secret.
func (w *world) run(secret, statement string) string {
	w.T.Helper()
	output, err := w.psql(w.keys(secret)["uri"], statement)
	require.NoError(w.T, err)
	return output
}

// awaitPassword waits until a Secret has a password that is as wanted and works, and returns its keys.
func (w *world) awaitPassword(secret string, wanted func(string) bool) (keys map[string]string) {
	w.T.Helper()
	w.Await("Secret "+secret+" to log in", func() error {
		if w.live(w.secret(secret)) == nil {
			return errors.New("it does not exist")
		}
		if keys = w.keys(secret); !wanted(keys["password"]) {
			return fmt.Errorf("its password is %q", keys["password"])
		}
		_, err := w.psql(keys["uri"], "SELECT")
		return err
	})
	return keys
}

func is(password string) func(string) bool {
	return func(text string) bool { return text == password }
}

func isNot(password string) func(string) bool {
	return func(text string) bool { return text != password }
}

func (w *world) requireWrongPassword(uri string) {
	w.T.Helper()
	_, err := w.psql(uri, "SELECT")
	require.ErrorContains(w.T, err, "password authentication failed")
}
