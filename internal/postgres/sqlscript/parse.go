// Package sqlscript runs a file of SQL, as written for psql or by pg_dump, inside its caller's transaction.
package sqlscript

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
)

// Statement is one statement of a script.
type Statement struct {
	Text string
	// Line is where it starts, from 1.
	Line int
	// Rows are those that follow COPY FROM STDIN, and nil for any other statement.
	Rows *string
}

// Error is a fault at a line of a script. Only an Err from the server can quote the script.
type Error struct {
	Line int
	Err  error
}

func (e *Error) Error() string { return fmt.Sprintf("line %d: %v", e.Line, e.Err) }

func (e *Error) Unwrap() error { return e.Err }

func fault(line int, message string) error { return &Error{line, errors.New(message)} }

// Parse splits a script where psql would. It leaves out BEGIN and COMMIT, and refuses every other
// statement that ends a transaction.
func Parse(script string) ([]Statement, error) {
	s := &scanner{rest: strings.TrimPrefix(script, "\uFEFF"), line: 1}
	if at := strings.IndexByte(script, 0); at >= 0 {
		return nil, fault(1+strings.Count(script[:at], "\n"), "there is a NUL byte: save the script as plain text in UTF-8")
	}
	var statements []Statement
	for s.rest != "" {
		statement, words, err := s.statement()
		if err != nil {
			return nil, err
		}
		switch outline := strings.Join(words, " ") + " "; {
		case statement.Text == "", wrapsTransaction.MatchString(outline):
			continue
		case strings.HasPrefix(outline, "comment on extension "): // pg_dump writes it, and only the extension's owner may run it.
			continue
		case controlsTransaction.MatchString(outline) && !rollsBackToSavepoint.MatchString(outline):
			return nil, fault(statement.Line, "a script runs inside one transaction, and can have only a plain BEGIN and COMMIT: correct or remove this statement")
		case copiesIn.MatchString(outline):
			if statement.Rows, err = s.rows(); err != nil {
				return nil, err
			}
		}
		statements = append(statements, statement)
	}
	return statements, nil
}

// These match a statement's words outside parentheses, each followed by a space.
var (
	wrapsTransaction = regexp.MustCompile(`^((begin|start) ((work|transaction|isolation|level|read|write|committed|repeatable|serializable) )*|` +
		`(commit|end) ((work|transaction|and|no|chain) )*)$`)
	controlsTransaction  = regexp.MustCompile(`^(begin|start|commit|end|rollback|abort|prepare transaction) `)
	rollsBackToSavepoint = regexp.MustCompile(`^rollback (work |transaction )?to `)
	copiesIn             = regexp.MustCompile(`^copy .*\bfrom std(in|out) `)
)

// statement reads up to the next semicolon that ends one. It also returns the words outside parentheses, in lower case.
func (s *scanner) statement() (statement Statement, words []string, err error) {
	var from string
	var length, parentheses, blocks int
	for s.rest != "" {
		rest, line := s.rest, s.line
		kind, text, err := s.token()
		switch {
		case err != nil:
			return statement, nil, err
		case kind == blank:
			continue
		case kind == command && from == "" && isRestriction.MatchString(text):
			continue
		case kind == command:
			return statement, nil, fault(line, "a command that starts with a backslash is psql's, and not SQL: remove it")
		case text == ";" && parentheses <= 0 && blocks == 0:
			statement.Text = from[:length]
			return statement, words, nil
		case text == "(":
			parentheses++
		case text == ")":
			parentheses--
		case kind == word && parentheses == 0:
			words = append(words, strings.ToLower(text))
			blocks += nesting(words, blocks)
		}
		if from == "" {
			from, statement.Line = rest, line
		}
		length = len(from) - len(s.rest)
	}
	statement.Text = from[:length]
	return statement, words, nil
}

// pg_dump writes these to turn psql's other commands off.
var isRestriction = regexp.MustCompile(`^\\(un)?restrict\s`)

// nesting says how the last word changes the depth of a routine's body, in which a semicolon ends nothing.
func nesting(words []string, depth int) int {
	switch last := words[len(words)-1]; {
	case depth > 0 && last == "end":
		return -1
	case depth > 0 && last == "case", words[0] == "create" && slices.Equal(words[max(len(words)-2, 0):], []string{"begin", "atomic"}):
		return 1
	}
	return 0
}

// rows reads from the next line up to one that has only a backslash and a dot.
func (s *scanner) rows() (*string, error) {
	line := s.line
	if after := strings.TrimSpace(s.takeLine()); after != "" && !strings.HasPrefix(after, "--") {
		return nil, fault(line, "the rows of COPY must start on the next line")
	}
	from, length := s.rest, 0
	for s.rest != "" && strings.TrimRight(s.takeLine(), "\r\n") != `\.` {
		length = len(from) - len(s.rest)
	}
	return new(from[:length]), nil
}
