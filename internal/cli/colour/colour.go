// Package colour paints what the commands print, on a terminal only.
package colour

import (
	"io"
	"os"

	"golang.org/x/term"
)

// A Palette paints text. The zero value leaves it plain.
type Palette struct{ On bool }

// For gives the palette that suits a stream. It honours https://no-color.org.
func For(out io.Writer) Palette {
	return Palette{On: IsScreen(out) && os.Getenv("NO_COLOR") == ""}
}

// IsScreen is true for a terminal that understands escape codes.
func IsScreen(out io.Writer) bool {
	file, isFile := out.(*os.File)
	return isFile && term.IsTerminal(int(file.Fd())) && os.Getenv("TERM") != "dumb"
}

func (p Palette) Bold(text string) string   { return p.paint("1", text) }
func (p Palette) Red(text string) string    { return p.paint("31", text) }
func (p Palette) Green(text string) string  { return p.paint("32", text) }
func (p Palette) Yellow(text string) string { return p.paint("33", text) }

func (p Palette) paint(code, text string) string {
	if !p.On || text == "" {
		return text
	}
	return "\x1b[" + code + "m" + text + "\x1b[0m"
}
