package cli

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"regexp"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"github.com/pgsteady/pgsteady/internal/cli/colour"
)

const (
	watchPeriod = 2 * time.Second
	// watchPatience ends a reading that hangs, so that an old screen does not pass for the present.
	watchPatience = time.Minute
)

// watch fails only if the first reading does. A later failure is shown, since that is when people watch.
func watch[View view](command *cobra.Command, asJSON bool, read func(context.Context) (View, error)) error {
	ctx := command.Context()
	w := watcher{out: command.OutOrStdout(), complaints: command.ErrOrStderr(), asJSON: asJSON}
	for isFirst := true; ; isFirst = false {
		began := time.Now()
		reading, cancel := context.WithTimeout(ctx, watchPatience)
		summary, err := read(reading)
		cancel()
		switch {
		case ctx.Err() != nil:
			return nil //nolint:nilerr // An interrupt is how a watch ends.
		case err == nil:
			err = w.show(summary)
		case !isFirst:
			err = w.showFailure(explain(err))
		}
		if err != nil {
			return err
		}
		// A large fleet or a slow API server is asked less often.
		select {
		case <-ctx.Done():
			return nil
		case <-time.After(min(max(watchPeriod, 3*time.Since(began)), watchPatience/2)):
		}
	}
}

// A watcher redraws a terminal. Anywhere else, it adds to what it has printed, and only after a change.
type watcher struct {
	out, complaints io.Writer
	asJSON          bool
	last            []byte
}

func (w *watcher) redraws() bool { return !w.asJSON && colour.IsScreen(w.out) }

// isNew remembers its argument.
func (w *watcher) isNew(content []byte) bool {
	last := w.last
	w.last = content
	return !bytes.Equal(last, content)
}

func (w *watcher) show(summary view) error {
	// The JSON has times where the text has ages, and so changes only with the cluster.
	content, err := json.Marshal(summary)
	switch {
	case err != nil:
	case w.redraws():
		err = w.draw(summary.Text(colour.For(w.out)))
	case !w.isNew(content):
	case w.asJSON:
		_, err = fmt.Fprintf(w.out, "%s\n", content)
	default:
		_, err = fmt.Fprintf(w.out, "--- %s\n%s\n", stamp(), summary.Text(colour.Palette{}))
	}
	return err
}

func (w *watcher) showFailure(failure error) (err error) {
	text := "Trying again, after: " + colour.Escape(failure.Error())
	if w.redraws() {
		return w.draw(colour.For(w.out).Red(text) + "\n")
	}
	if w.isNew([]byte(text)) {
		_, err = fmt.Fprintln(w.complaints, stamp(), text)
	}
	return err
}

func stamp() string { return time.Now().UTC().Format(time.RFC3339) }

func (w *watcher) draw(text string) error {
	const homeAndClear = "\x1b[H\x1b[J"
	text = stamp() + "\n" + text
	if width, height, err := term.GetSize(int(w.out.(*os.File).Fd())); err == nil && width > 0 {
		text = fit(text, width, height)
	}
	_, err := fmt.Fprint(w.out, homeAndClear+text)
	return err
}

var paint = regexp.MustCompile("\x1b\\[\\d+m")

// fit keeps the top of a text, where the worst is, from scrolling away. It leaves a row for its remark, and one for the cursor.
func fit(text string, width, height int) string {
	lines, rows := strings.Split(strings.TrimSuffix(text, "\n"), "\n"), 0
	for at, line := range lines {
		if rows += max(1, (utf8.RuneCountInString(paint.ReplaceAllString(line, ""))+width-1)/width); rows > height-2 {
			return strings.Join(append(lines[:at], fmt.Sprintf("... and %d more lines", len(lines)-at)), "\n") + "\n"
		}
	}
	return text
}
