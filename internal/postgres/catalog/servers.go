package catalog

import (
	"reflect"
	"sync"

	"github.com/pgsteady/pgsteady/internal/postgres/adminpool"
)

// Servers shares one Server, and so one bound on connections, among all who use the same key.
// The zero value is ready.
type Servers struct {
	mu      sync.Mutex
	servers map[string]knownServer
}

type knownServer struct {
	server *Server
	config adminpool.Config
}

// Get returns the Server for key, with new connections if config has changed. Functions cannot be
// compared, so a new Dial alone changes nothing.
func (s *Servers) Get(key string, config adminpool.Config) (*Server, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	values := config
	values.Dial = nil
	old, known := s.servers[key]
	if known && reflect.DeepEqual(old.config, values) {
		return old.server, nil
	}
	server, err := Open(config)
	if err != nil {
		return nil, err
	}
	if known {
		// Calls on the old Server may still be running.
		server.locks = old.server.locks
		old.server.Close()
	}
	if s.servers == nil {
		s.servers = map[string]knownServer{}
	}
	s.servers[key] = knownServer{server, values}
	return server, nil
}

// Forget closes the Server for key, if there is one.
func (s *Servers) Forget(key string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if old, known := s.servers[key]; known {
		old.server.Close()
		delete(s.servers, key)
	}
}

// Close closes every Server.
func (s *Servers) Close() {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, old := range s.servers {
		old.server.Close()
	}
	s.servers = nil
}
