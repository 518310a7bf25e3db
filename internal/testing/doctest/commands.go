package doctest

import (
	"io"
	"path"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"mvdan.cc/sh/v3/expand"
	"mvdan.cc/sh/v3/syntax"
)

// Command is one call of a program. A variable $NAME reads as "name".
type Command struct {
	Place   string
	Program string
	Args    []string
	// Mention is true for one in running text, which may lack its arguments.
	Mention bool
}

func (c Command) String() string {
	return c.Place + ": " + c.Program + " " + strings.Join(c.Args, " ")
}

var mentioned = regexp.MustCompile(`^(\w+=\S* )*(bin/)?(pgsteady|kubectl|helm|make|go|bash) `)

// Commands returns each call in a shell block, and those of the main programs in running text.
func Commands(t *testing.T) (commands []Command) {
	t.Helper()
	for _, block := range Blocks(t, "sh") {
		commands = append(commands, commandsIn(t, block.Text, Command{Place: block.Place})...)
	}
	for _, page := range Pages(t) {
		for _, span := range page.Spans {
			if mentioned.MatchString(span) {
				commands = append(commands, commandsIn(t, span, Command{Place: page.Path, Mention: true})...)
			}
		}
	}
	return commands
}

// CommandsOf returns the calls of one program. There must be some.
func CommandsOf(t *testing.T, program string) []Command {
	t.Helper()
	commands := slices.DeleteFunc(Commands(t), func(c Command) bool { return c.Program != program })
	require.NotEmpty(t, commands, program)
	return commands
}

// commandsIn runs nothing. The commands inside a substitution are returned like any other.
func commandsIn(t *testing.T, script string, command Command) (commands []Command) {
	file, err := syntax.NewParser().Parse(strings.NewReader(script), command.Place)
	require.NoError(t, err)
	shell := &expand.Config{
		Env:       expand.FuncEnviron(placeholder),
		CmdSubst:  substitute,
		ProcSubst: func(*syntax.ProcSubst) (string, error) { return "/dev/null", nil },
	}
	syntax.Walk(file, func(node syntax.Node) bool {
		call, ok := node.(*syntax.CallExpr)
		if !ok || len(call.Args) == 0 {
			return true
		}
		words, err := expand.Fields(shell, call.Args...)
		require.NoError(t, err, command.Place)
		if len(words) > 1 && words[0] == "kubectl" && words[1] == "pgsteady" {
			words = words[1:]
		}
		command.Program, command.Args = path.Base(words[0]), words[1:]
		commands = append(commands, command)
		return true
	})
	return commands
}

func substitute(output io.Writer, _ *syntax.CmdSubst) error {
	_, err := io.WriteString(output, "output")
	return err
}

func placeholder(variable string) string {
	if variable == "IFS" {
		return ""
	}
	return strings.ToLower(variable)
}
