package sqltest

import (
	"context"
	"fmt"
	"io"
	"net"
	"strconv"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/pgsteady/pgsteady/testenv"
)

// relay is an address on loopback whose server a test can change. It starts with none, and then
// accepts connections and never answers.
type relay struct {
	port     int
	accepted atomic.Int64

	mutex sync.Mutex
	route *route
}

// route lasts until the next change. Connections that it kept waiting go on to the next.
type route struct {
	handle func(context.Context, net.Conn)
	ended  context.Context
	end    func()
}

func newRelay(t *testing.T) *relay {
	listener, err := new(net.ListenConfig).Listen(t.Context(), "tcp", "127.0.0.1:0")
	require.NoError(t, err)
	r := &relay{port: listener.Addr().(*net.TCPAddr).Port}
	r.hang()
	t.Cleanup(func() {
		listener.Close()
		r.hangUp()
	})
	go func() {
		for conn, err := listener.Accept(); err == nil; conn, err = listener.Accept() {
			r.accepted.Add(1)
			go r.serve(conn)
		}
	}()
	return r
}

// spec is the line of a PostgresServer that leads here.
func (r *relay) spec() string { return fmt.Sprint("port: ", r.port) }

func (r *relay) serve(conn net.Conn) {
	defer conn.Close()
	for {
		r.mutex.Lock()
		current := r.route
		r.mutex.Unlock()
		if current.handle != nil {
			current.handle(current.ended, conn)
			return
		}
		<-current.ended.Done()
	}
}

func (r *relay) change(handle func(context.Context, net.Conn)) {
	next := &route{handle: handle}
	next.ended, next.end = context.WithCancel(context.Background())
	r.mutex.Lock()
	defer r.mutex.Unlock()
	if r.route != nil {
		r.route.end()
	}
	r.route = next
}

func (r *relay) hang() { r.change(nil) }

// hangUp resets each connection, which gives an error with another local port each time.
func (r *relay) hangUp() {
	r.change(func(_ context.Context, conn net.Conn) {
		_, _ = conn.Read(make([]byte, 1))
		_ = conn.(*net.TCPConn).SetLinger(0)
	})
}

func (r *relay) leadTo(server *testenv.Postgres) {
	r.change(func(ctx context.Context, conn net.Conn) {
		upstream, err := new(net.Dialer).DialContext(ctx, "tcp", net.JoinHostPort(server.Host, strconv.Itoa(server.Port)))
		if err != nil {
			return
		}
		defer context.AfterFunc(ctx, func() { upstream.Close() })()
		go func() {
			_, _ = io.Copy(upstream, conn)
			upstream.Close()
		}()
		_, _ = io.Copy(conn, upstream)
	})
}
