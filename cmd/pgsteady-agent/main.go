// Pgsteady-agent runs inside the pods of a cluster.
package main

import (
	"os"

	"github.com/pgsteady/pgsteady/internal/agent"
)

func main() { os.Exit(agent.Main()) }
