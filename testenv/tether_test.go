package testenv

import (
	"bufio"
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

func TestServersAndFilesEndWithAKilledTest(t *testing.T) {
	if os.Getenv("TESTENV_VICTIM") != "" {
		server, err := StartPostgres(t.Context(), 15)
		require.NoError(t, err)
		fmt.Println(server.Port, server.LogPath)
		_, _ = io.ReadAll(os.Stdin)
		return
	}
	_, err := PostgresBinDir(t.Context(), 15)
	Require(t, err)

	victim := exec.CommandContext(t.Context(), os.Args[0], "-test.run=^"+t.Name()+"$")
	victim.Env = append(os.Environ(), "TESTENV_VICTIM=1")
	_, err = victim.StdinPipe()
	require.NoError(t, err)
	stdout, err := victim.StdoutPipe()
	require.NoError(t, err)
	require.NoError(t, victim.Start())
	var port, logPath string
	_, err = fmt.Fscanln(bufio.NewReader(stdout), &port, &logPath)
	require.NoError(t, err)
	conn, err := new(net.Dialer).DialContext(t.Context(), "tcp", "127.0.0.1:"+port)
	require.NoError(t, err)
	defer conn.Close()

	require.NoError(t, victim.Process.Kill())
	require.Error(t, victim.Wait())

	require.NoError(t, conn.SetDeadline(time.Now().Add(20*time.Second)))
	_, err = io.ReadAll(conn)
	require.NotErrorIs(t, err, os.ErrDeadlineExceeded, "the server must hang up")
	require.Eventually(t, func() bool { return !exists(logPath) }, 20*time.Second, 50*time.Millisecond)
}
