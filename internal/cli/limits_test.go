//go:build linux

package cli

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/require"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/pgsteady/pgsteady/internal/testing/kubetest"
	"github.com/pgsteady/pgsteady/internal/testing/plantest"
)

// The kernel ends a program that takes more. Waiting for a busy CPU counts for nothing.
const cpuSeconds, memoryMiB = 60, 1024

// plainProgram is built apart from the tests, since the race detector would not fit under the caps.
var plainProgram = sync.OnceValues(func() (string, error) {
	path := kubetest.Root("bin", "test", "pgsteady")
	build := exec.CommandContext(context.Background(), "go", "build", "-o", path, kubetest.Root("cmd", "pgsteady"))
	build.Env, build.Stderr = append(os.Environ(), "CGO_ENABLED=0"), os.Stderr
	return path, build.Run()
})

func capped(t *testing.T, mebibytes int, stdin io.Reader, args ...string) result {
	t.Helper()
	self, err := plainProgram()
	require.NoError(t, err)
	var stdout, stderr strings.Builder
	script := fmt.Sprintf(`ulimit -t %d && ulimit -d %d && exec "$@"`, cpuSeconds, mebibytes<<10)
	program := exec.CommandContext(t.Context(), "/bin/sh", append([]string{"-c", script, "sh", self}, args...)...)
	program.Env = []string{"GOMAXPROCS=2", "HOME=" + t.TempDir()}
	program.Stdin, program.Stdout, program.Stderr = stdin, &stdout, &stderr
	err = program.Run()
	return result{stdout.String(), stderr.String(), err != nil}
}

func cappedOn(t *testing.T, command string, documents ...string) result {
	t.Helper()
	return capped(t, memoryMiB, strings.NewReader(stream(documents)), command, "-f", "-")
}

func pastTheLimit(dimensions ...dimension) (documents, refusals []string) {
	for _, d := range dimensions {
		sentence := strings.Replace(d.refusal, " in body should be less than or equal to", fmt.Sprintf(": is %d, and must be at most", d.limit+1), 1)
		documents, refusals = append(documents, d.manifest(d.name, d.limit+1)), append(refusals, sentence)
	}
	return documents, refusals
}

func requireRefusals(t *testing.T, got result, refusals []string) {
	t.Helper()
	require.True(t, got.failed)
	require.Empty(t, got.stdout)
	lines := strings.Split(strings.TrimSpace(strings.TrimPrefix(got.stderr, fmt.Sprintf("Error: there are %d mistakes:", len(refusals)))), "\n")
	require.Len(t, lines, len(refusals))
	for i, line := range lines {
		require.Contains(t, line, refusals[i])
	}
}

func TestTenTimesTheUsualInputWorks(t *testing.T) {
	t.Parallel()
	for command, dimensions := range map[string][]dimension{"render": slices.Concat(inSchema, inRules), "convert": inTranslations} {
		var documents []string
		for _, d := range dimensions {
			documents = append(documents, d.manifest(d.name, 10*d.usual))
		}
		got := cappedOn(t, command, documents...)
		require.False(t, got.failed, got.stderr)
		for _, d := range dimensions {
			require.Contains(t, got.stdout, d.trace(10*d.usual), d.name)
		}
	}
}

func TestAResourcePastALimitIsRefused(t *testing.T) {
	t.Parallel()
	documents, refusals := pastTheLimit(slices.Concat(inSchema, inRules)...)
	for refusal, document := range map[string]string{
		"values in all, and may have 32768":   listing(clusterWith, "roles: [%s]", "{name: r#, memberOf: ["+repeated(128, "g")+"]}")("values", 256),
		"bytes as JSON, and may have 120 KiB": listing(clusterWith, "parameters: {%s}", "app.p#: "+strings.Repeat("x", 8192))("settings", 15),
		"bytes in all, and may have 256 KiB":  listing(roleWith, "secret: {templates: {%s}}", "K#: "+strings.Repeat("é", 4096))("text", 33),
		"and the API server's limit is 3 MiB": fmt.Sprintf(clusterWith, "bytes", "image: "+strings.Repeat("x", 3<<20)),
	} {
		documents, refusals = append(documents, document), append(refusals, refusal)
	}
	requireRefusals(t, cappedOn(t, "render", documents...), refusals)
}

func TestAnotherOperatorsResourcePastALimitIsRefused(t *testing.T) {
	t.Parallel()
	documents, refusals := pastTheLimit(inTranslations...)
	patch, err := json.Marshal(longAliases)
	require.NoError(t, err)
	for refusal, document := range map[string]string{
		"spec.preparedDatabases: would make 6144 roles, and a cluster may have 256": listing(zalandoWith, "preparedDatabases: {%s}",
			"db#: {schemas: {"+repeated(32, "s#: {defaultUsers: true}")+"}}")("schemas", 32),
		"YAML aliases expand to more than the limit of 8 MiB": fmt.Sprintf(zalandoWith, "patch, annotations: {pgsteady.io/spec: "+string(patch)+"}", ""),
	} {
		documents, refusals = append(documents, document), append(refusals, refusal)
	}
	requireRefusals(t, cappedOn(t, "convert", documents...), refusals)
}

func nested(levels int) string {
	return strings.Repeat("[", levels) + "1" + strings.Repeat("]", levels)
}

// longAliases has 200 kB, and would expand to 2.5 GB.
var longAliases = "a: &a " + strings.Repeat("x", 100_000) + "\nb: [" + repeated(25_000, "*a") + "]"

type endless struct{}

func (endless) Read(into []byte) (int, error) {
	return copy(into, strings.Repeat("# more\n", 1024)), nil
}

func TestAFilePastALimitIsRefusedByEveryCommand(t *testing.T) {
	t.Parallel()
	for _, command := range []string{"render", "convert", "plan"} {
		requireFailure(t, cappedOn(t, command, longAliases), "standard input: YAML aliases expand to more than the limit of 8 MiB")
	}
	requireFailure(t, cappedOn(t, "render", "a: "+nested(1_000_000)), "nested deeper than the limit of 128 levels")
	requireFailure(t, cappedOn(t, "render", strings.Repeat("{}", 100_001)), "more than the limit of 100000 documents")
	requireFailure(t, capped(t, memoryMiB, endless{}, "render", "-f", "-"), "larger than the limit of 64 MiB")
	extra := filepath.Dir(fileWith(t, "site.cue", "package postgres\n"+strings.Repeat("a: 1\n", 1<<18)))
	requireFailure(t, capped(t, memoryMiB, strings.NewReader(shop), "render", "-f", "-", "--rules", extra), "larger than the limit of 1 MiB")

	require.Regexp(t, "out of memory|cannot allocate|failed to", capped(t, 64, endless{}, "render", "-f", "-").stderr, "the cap must hold")
}

func TestTheAPIServerAndPlanKeepTheSameLimits(t *testing.T) {
	t.Parallel()
	s := kubetest.NewSpace(t, kubetest.ControlPlane(t))
	create := func(text string) error {
		resource := read(t, text)[0].Object
		resource.SetNamespace(s.Name)
		return s.Client.Create(t.Context(), resource, client.DryRunAll)
	}
	for _, d := range inSchema {
		require.NoError(t, create(d.manifest(d.name, d.limit)))
		require.ErrorContains(t, create(d.manifest(d.name, d.limit+1)), d.refusal)
	}

	// This runs the operator's own reconcilers.
	plantest.Install(s)
	documents, refusals := pastTheLimit(slices.Concat(inSchema, inRules)...)
	got := capped(t, memoryMiB, strings.NewReader(stream(append(documents, shop))), "plan", "-f", "-", "-n", s.Name,
		"--kubeconfig", accountOf(s, plantest.Namespace, plantest.Account))
	require.True(t, got.failed)
	for _, refusal := range refusals {
		require.Contains(t, got.stderr, refusal)
	}
}
