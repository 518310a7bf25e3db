package pgtest

import (
	"bytes"
	"context"
	"errors"
	"net"
	"slices"
	"strings"
	"sync"
)

var errCut = errors.New("the test cut the connection")

// Wire watches connections without TLS to a real server, and can cut them all at once, as the
// death of the process would. The zero value never cuts.
type Wire struct {
	// CutAt is the number of the command that is the first not to arrive.
	CutAt int
	// Before, if set, runs before each command is sent, so that a test can change what was just read.
	Before func(command string)

	mu             sync.Mutex
	sent           []byte
	commands       []string
	cut            bool
	open, mostOpen int
}

// Dial suits adminpool.Config.
func (w *Wire) Dial(ctx context.Context, network, address string) (net.Conn, error) {
	conn, err := new(net.Dialer).DialContext(ctx, network, address)
	if err != nil {
		return nil, err
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	w.open++
	w.mostOpen = max(w.mostOpen, w.open)
	return &wiredConn{Conn: conn, wire: w}, nil
}

// Commands returns the messages of the simple protocol but pings. All DDL travels in those.
func (w *Wire) Commands() []string {
	w.mu.Lock()
	defer w.mu.Unlock()
	return slices.Clone(w.commands)
}

// Saw reports whether text was sent anywhere.
func (w *Wire) Saw(text string) bool {
	w.mu.Lock()
	defer w.mu.Unlock()
	return bytes.Contains(w.sent, []byte(text))
}

// WasCut reports whether CutAt was reached.
func (w *Wire) WasCut() bool {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.cut
}

// MostOpen returns the greatest number of connections that were open together.
func (w *Wire) MostOpen() int {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.mostOpen
}

func (w *Wire) passes(message []byte) bool {
	command, isCommand := commandIn(message)
	if isCommand && w.Before != nil {
		w.Before(command)
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	w.sent = append(w.sent, message...)
	if isCommand {
		w.commands = append(w.commands, command)
		w.cut = w.cut || len(w.commands) == w.CutAt
	}
	return !w.cut
}

func commandIn(message []byte) (string, bool) {
	const header = 5 // a type and a length
	if len(message) <= header || message[0] != 'Q' {
		return "", false
	}
	text := string(message[header : len(message)-1])
	return text, !strings.HasPrefix(text, "--") && !strings.HasPrefix(text, "SET createrole")
}

type wiredConn struct {
	net.Conn
	wire   *Wire
	closed sync.Once
}

func (c *wiredConn) Write(message []byte) (int, error) {
	if !c.wire.passes(message) {
		_ = c.Close()
		return 0, errCut
	}
	return c.Conn.Write(message)
}

func (c *wiredConn) Close() error {
	c.closed.Do(func() {
		c.wire.mu.Lock()
		defer c.wire.mu.Unlock()
		c.wire.open--
	})
	return c.Conn.Close()
}
