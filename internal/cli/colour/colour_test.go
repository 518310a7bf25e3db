package colour

import (
	"os"
	"strings"
	"testing"

	"github.com/creack/pty"
	"github.com/stretchr/testify/require"
)

func TestOnlyATerminalIsPainted(t *testing.T) {
	far, terminal, err := pty.Open()
	require.NoError(t, err)
	reader, pipe, err := os.Pipe()
	require.NoError(t, err)
	t.Cleanup(func() { _, _, _, _ = far.Close(), terminal.Close(), reader.Close(), pipe.Close() })
	t.Setenv("TERM", "xterm")
	t.Setenv("NO_COLOR", "")
	require.Equal(t, "\x1b[31mtext\x1b[0m", For(terminal).Red("text"))
	require.Equal(t, "text", For(pipe).Red("text"))
	require.Equal(t, "text", For(&strings.Builder{}).Red("text"))
	t.Setenv("NO_COLOR", "1")
	require.Equal(t, "text", For(terminal).Red("text"))
}
