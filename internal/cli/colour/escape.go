package colour

import (
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"
)

// Escape spells out what a terminal would obey, in a text that others have written. The result is one line.
func Escape(text string) string {
	var escaped strings.Builder
	for text != "" {
		char, length := utf8.DecodeRuneInString(text)
		if IsControl(char) || char == utf8.RuneError && length == 1 {
			escaped.WriteString(strings.Trim(strconv.QuoteToASCII(text[:length]), `"`))
		} else {
			escaped.WriteString(text[:length])
		}
		text = text[length:]
	}
	return escaped.String()
}

// IsControl includes the characters that reverse the order of a line.
func IsControl(char rune) bool {
	return unicode.In(char, unicode.Cc, unicode.Bidi_Control, unicode.Zl, unicode.Zp)
}
