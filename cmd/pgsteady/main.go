// Pgsteady is a Kubernetes operator for PostgreSQL, and its commands.
package main

import (
	"os"

	"github.com/pgsteady/pgsteady/internal/cli"
)

// version is set by the linker.
var version string

func main() { os.Exit(cli.Main(version)) }
