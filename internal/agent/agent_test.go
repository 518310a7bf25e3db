package agent

import (
	"os/exec"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// Every pod copies the agent and keeps it in memory. The linter sees only direct imports.
func TestTheAgentLinksNoneOfTheOperatorsLargeLibraries(t *testing.T) {
	linked, err := exec.CommandContext(t.Context(), "go", "list", "-deps", "../../cmd/pgsteady-agent").Output()
	require.NoError(t, err)
	require.Contains(t, string(linked), "github.com/jackc/pgx")
	for _, library := range []string{"cuelang.org/", "sigs.k8s.io/controller-runtime", "k8s.io/cli-runtime", "k8s.io/client-go/kubernetes"} {
		assert.False(t, strings.Contains(string(linked), library), "the agent links %s", library)
	}
}
