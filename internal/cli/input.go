package cli

import (
	"bufio"
	"context"
	"errors"
	"io"
	"os"
	"strings"

	"github.com/spf13/cobra"
	"golang.org/x/term"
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

// confirm has a person type a name. It takes no answer from a pipe, where it could be meant for something else.
func confirm(command *cobra.Command, question, name, action string) error {
	keyboard, isFile := command.InOrStdin().(*os.File)
	if !isFile || !term.IsTerminal(int(keyboard.Fd())) {
		return errors.New("there is no terminal to confirm on, so give --yes")
	}
	command.PrintErrf("%s Type %s to %s: ", question, name, action)
	answer, _ := bufio.NewReader(inputOf(command)).ReadString('\n')
	if strings.TrimSpace(answer) != name || command.Context().Err() != nil {
		return errors.New("it was not confirmed")
	}
	return nil
}
