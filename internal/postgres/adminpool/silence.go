package adminpool

import (
	"context"
	"errors"
	"net"
	"sync"

	"github.com/jackc/pgx/v5"
)

// silence lets one caller at a time wait for a server that has stopped answering, and turns the
// others away at once. Their workers also serve other servers.
type silence struct {
	mu sync.Mutex
	// timeout is how the last attempt ended, if it timed out.
	timeout error
	probing bool
}

func (s *silence) attempt(ctx context.Context, connect func() (*pgx.Conn, error)) (*pgx.Conn, error) {
	s.mu.Lock()
	timeout, taken := s.timeout, s.probing
	s.probing = taken || timeout != nil
	s.mu.Unlock()
	if timeout != nil && taken {
		return nil, timeout
	}

	conn, err := connect()

	s.mu.Lock()
	defer s.mu.Unlock()
	if timeout != nil {
		s.probing = false
	}
	switch failure, isNetwork := errors.AsType[net.Error](err); {
	case ctx.Err() != nil: // The caller gave up, which says nothing about the server.
	case isNetwork && failure.Timeout():
		s.timeout = err
	default:
		s.timeout = nil
	}
	return conn, err
}
