package cli

import (
	"context"
	"io"

	"github.com/spf13/cobra"
)

// inputOf is a command's standard input. Reading it ends with a signal, which the program catches.
func inputOf(command *cobra.Command) io.Reader {
	return interruptible{command.Context(), command.InOrStdin()}
}

type interruptible struct {
	ctx    context.Context
	source io.Reader
}

func (i interruptible) Read(into []byte) (int, error) {
	own, done := make([]byte, len(into)), make(chan error, 1)
	go func() {
		n, err := i.source.Read(own)
		own = own[:n]
		done <- err
	}()
	select {
	case err := <-done:
		return copy(into, own), err
	case <-i.ctx.Done():
		return 0, context.Cause(i.ctx)
	}
}
