package sqlscript

import (
	"regexp"
	"strings"
)

// scanner follows https://www.postgresql.org/docs/current/sql-syntax-lexical.html as far as it takes to find where a statement ends.
type scanner struct {
	rest string
	line int
}

type tokenKind int

const (
	blank tokenKind = iota // Also a comment.
	word
	command // One of psql's, with the rest of its line.
	other
)

// tokens are tried in order. A doubled quote reads as two strings, which ends at the same place.
var tokens = []struct {
	kind    tokenKind
	pattern *regexp.Regexp
}{
	{blank, regexp.MustCompile(`^(?:[\s\v]+|--[^\r\n]*)`)},
	{other, regexp.MustCompile(`^(?s:[eE]'(?:[^'\\]|\\.|'')*'|'[^']*'|"[^"]*")`)},
	{word, regexp.MustCompile(`^[A-Za-z_[:^ascii:]][\w$[:^ascii:]]*`)},
	{command, regexp.MustCompile(`^\\[^\n]*`)},
}

var dollarQuote = regexp.MustCompile(`^\$(?:[A-Za-z_[:^ascii:]][\w[:^ascii:]]*)?\$`)

func (s *scanner) token() (kind tokenKind, text string, err error) {
	for _, token := range tokens {
		if text := token.pattern.FindString(s.rest); text != "" {
			return token.kind, s.take(len(text)), nil
		}
	}
	kind, length := other, 1
	switch tag := dollarQuote.FindString(s.rest); {
	case tag != "":
		if length = strings.Index(s.rest[len(tag):], tag); length >= 0 {
			length += 2 * len(tag)
		}
	case strings.HasPrefix(s.rest, "/*"):
		kind, length = blank, commentLength(s.rest)
	case s.rest[0] == '\'', s.rest[0] == '"':
		length = -1
	}
	if length < 0 {
		return kind, "", fault(s.line, "a quote or a comment starts here, and never ends")
	}
	return kind, s.take(length), nil
}

// commentLength is -1 for a comment that never ends. Comments nest.
func commentLength(text string) int {
	depth := 0
	for at := 0; at+1 < len(text); at++ {
		switch text[at : at+2] {
		case "/*":
			depth, at = depth+1, at+1
		case "*/":
			if depth, at = depth-1, at+1; depth == 0 {
				return at + 1
			}
		}
	}
	return -1
}

func (s *scanner) take(length int) (text string) {
	text, s.rest = s.rest[:length], s.rest[length:]
	s.line += strings.Count(text, "\n")
	return text
}

func (s *scanner) takeLine() string {
	if end := strings.IndexByte(s.rest, '\n'); end >= 0 {
		return s.take(end + 1)
	}
	return s.take(len(s.rest))
}
