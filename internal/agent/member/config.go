package member

import (
	"os"
	"path/filepath"

	"github.com/pgsteady/pgsteady/internal/protocol"
)

// readConfig returns one of the files of the agent's configuration, or nil.
func readConfig[T any](file string) *T {
	text, _ := os.ReadFile(filepath.Join(protocol.ConfigDir, file))
	return protocol.Decode[T](text)
}

// samePlace reports whether two repositories are one, whatever their keys.
func samePlace(a, b protocol.Repository) bool {
	return a.Endpoint == b.Endpoint && a.Bucket == b.Bucket && a.Path == b.Path
}
