package doctest

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/pgsteady/pgsteady/internal/testing/kubetest"
)

func TestEveryProgramHasACheck(t *testing.T) {
	checked := []string{"pgsteady", "kubectl", "helm", "make", "go"}
	// Of these, only the syntax and the files that they name are checked.
	others := []string{"base64", "bash", "buildah", "cat", "docker", "echo", "sleep", "source", "tar", "xargs"}
	for _, command := range Commands(t) {
		assert.Contains(t, slices.Concat(checked, others), command.Program, command.String())
	}
}

func eachCallOf(t *testing.T, program string, check func(*testing.T, Command)) {
	t.Parallel()
	for _, command := range CommandsOf(t, program) {
		t.Run(command.String(), func(t *testing.T) { check(t, command) })
	}
}

// requireKnownCommand takes the help that a call with --help printed. An unknown flag would have
// failed, but an unknown subcommand only lists the known ones.
func requireKnownCommand(t *testing.T, args []string, help string) {
	t.Helper()
	require.Contains(t, help, "Usage:")
	if len(args) > 1 && !strings.HasPrefix(args[1], "-") {
		require.NotContains(t, help, "Available Commands:")
	}
}

// Each call goes to a real API server, as a dry run where it would write. The objects that it names
// need not exist, but their kinds must.
func TestKubectlCommands(t *testing.T) {
	cache := t.TempDir()
	eachCallOf(t, "kubectl", func(t *testing.T, command Command) {
		api := kubetest.ControlPlane(t)
		own := command.Args
		if end := slices.Index(own, "--"); end >= 0 {
			own = own[:end]
		}
		help := outputOf(t, api.KubectlPath, append(slices.Clone(own), "--help")...)
		requireKnownCommand(t, own, help)
		onlyNamed := command.Mention && (len(own) == 1 || len(own) == 2 && own[0] != "explain")
		// The cluster tests run a runbook's commands in earnest. Here they would wait for pods.
		if onlyNamed || strings.HasPrefix(command.Place, "docs/runbooks/") && !command.Mention || slices.ContainsFunc(own, isReadersOwn) {
			return
		}
		args := slices.Concat(own, []string{"--kubeconfig=" + api.Kubeconfig, "--cache-dir=" + cache})
		if strings.Contains(help, "--dry-run=") {
			args = append(args, "--dry-run=server")
		}
		if slices.Contains(own, "--server-side") {
			args = append(args, "--force-conflicts") // The tests have installed these objects too.
		}
		if _, err := inRoot(t, api.KubectlPath, append(args, command.Args[len(own):]...)...).Output(); err != nil {
			var failure *exec.ExitError
			require.ErrorAs(t, err, &failure)
			for line := range strings.SplitSeq(strings.TrimSpace(string(failure.Stderr)), "\n") {
				require.Regexp(t, absent, line)
			}
		}
	})
}

// Tests have no prometheus-operator, and deploy/monitoring tests its own objects.
var absent = regexp.MustCompile(`\(NotFound\)|no matching resources found|version "monitoring.coreos.com/v1"|^ensure CRDs are installed first`)

// isReadersOwn is true for a manifest that only the reader has.
func isReadersOwn(argument string) bool {
	return argument == "-" || strings.HasSuffix(argument, ".yaml") && !ourFile.MatchString(argument)
}

// The values that a call sets are rendered with the chart of this checkout, whichever it names.
func TestHelmCommands(t *testing.T) {
	eachCallOf(t, "helm", func(t *testing.T, command Command) {
		requireKnownCommand(t, command.Args, helmOutput(t, append(command.Args, "--help")...))
		var values []string
		for i, argument := range command.Args {
			if strings.HasPrefix(argument, "--set") {
				require.NotContains(t, argument, "=", "write --set NAME=VALUE")
				values = append(values, argument, command.Args[i+1])
			}
		}
		if len(values) > 0 {
			helmOutput(t, append([]string{"template", "deploy/chart"}, values...)...)
		}
	})
}

func TestMakeCommands(t *testing.T) {
	makefiles := contentOf(t, "Makefile") + contentOf(t, "deploy/*.mk")
	eachCallOf(t, "make", func(t *testing.T, command Command) {
		for _, argument := range command.Args {
			name, value, isVariable := strings.Cut(argument, "=")
			pattern := `(?m)^` + regexp.QuoteMeta(name) + map[bool]string{true: ` *\?=`, false: `:`}[isVariable]
			require.True(t, regexp.MustCompile(pattern).MatchString(makefiles), "the Makefile has no %s", name)
			if name == "TESTFLAGS" {
				requireTests(t, "internal/testing/e2e", strings.Fields(value))
			}
		}
	})
}

func TestGoCommands(t *testing.T) {
	eachCallOf(t, "go", func(t *testing.T, command Command) {
		switch verb := command.Args[0]; {
		case verb == "tool" && !command.Mention:
			outputOf(t, "go", command.Args...)
		case verb == "test" && len(command.Args) > 1:
			requireTests(t, command.Args[1], command.Args[2:])
		default:
			outputOf(t, "go", "help", verb)
		}
	})
}

// requireTests runs nothing, as these take minutes. Each flag and each test that is asked for must exist.
func requireTests(t *testing.T, dir string, args []string) {
	t.Helper()
	source, standard := contentOf(t, dir+"/*_test.go"), outputOf(t, "go", "help", "testflag")
	for i, argument := range args {
		name, isFlag := strings.CutPrefix(argument, "-")
		if !isFlag {
			continue
		}
		name, _, _ = strings.Cut(name, "=")
		isStandard := regexp.MustCompile(`\t-` + name + `\s`).MatchString(standard)
		require.True(t, isStandard || regexp.MustCompile(`flag\.\w+\("`+name+`"`).MatchString(source), "%s has no flag %s", dir, argument)
		if kind := map[string]string{"-run": "Test", "-bench": "Benchmark"}[argument]; kind != "" && args[i+1] != "NONE" && args[i+1] != "NAME" {
			functions := regexp.MustCompile(`func `+kind+`\w+`).FindAllString(source, -1)
			require.True(t, slices.ContainsFunc(functions, regexp.MustCompile(args[i+1]).MatchString), "no %s in %s matches %s", kind, dir, args[i+1])
		}
	}
}

func contentOf(t *testing.T, pattern string) string {
	t.Helper()
	files, err := filepath.Glob(kubetest.Root(pattern))
	require.NoError(t, err)
	require.NotEmpty(t, files, pattern)
	var all []byte
	for _, file := range files {
		text, err := os.ReadFile(file)
		require.NoError(t, err)
		all = append(all, text...)
	}
	return string(all)
}
