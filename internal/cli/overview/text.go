package overview

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"text/tabwriter"
	"time"

	"k8s.io/apimachinery/pkg/util/duration"

	v1 "github.com/pgsteady/pgsteady/api/v1"
	"github.com/pgsteady/pgsteady/internal/cli/colour"
	"github.com/pgsteady/pgsteady/internal/operator/cluster"
)

// Text is the screen.
func (o Overview) Text(palette colour.Palette) string {
	title, paint := "Postgres "+o.Namespace+"/"+o.Name, palette.Yellow
	if o.Version > 0 {
		title += fmt.Sprintf(", version %d", o.Version)
	}
	if o.Ready {
		paint = palette.Green
	}
	sections := []string{palette.Bold(title) + "\n" + paint(o.Reason) + ": " + colour.Escape(o.Message) + "\n"}
	if len(o.Members) > 0 {
		sections = append(sections, o.memberTable(palette))
	}
	sections = append(sections, o.usageTable(palette), o.slotTable(palette), o.details(),
		list(palette, "Waiting", o.Waiting), list(palette, "Not read", o.Unread), o.attention(palette))
	return strings.Join(slices.DeleteFunc(sections, func(section string) bool { return section == "" }), "\n")
}

// memberTable paints whole lines, since escape codes would count towards the width of a cell.
func (o Overview) memberTable(palette colour.Palette) string {
	rows := []string{"MEMBER\tROLE\tSTATE\tLAG\tRESTART PENDING\tNODE"}
	for _, member := range o.Members {
		rows = append(rows, strings.Join([]string{member.Name, o.role(member), state(member), lag(member), pending(member), cmp.Or(member.Node, "-")}, "\t"))
	}
	lines := strings.Split(table(rows), "\n")
	lines[0] = palette.Bold(lines[0])
	for at, member := range o.Members {
		if !member.Serves {
			lines[at+1] = palette.Red(lines[at+1])
		}
	}
	return strings.Join(lines, "\n")
}

func (o Overview) role(member cluster.Member) string {
	switch {
	case !member.Primary:
		return "replica"
	case o.Standby != nil:
		return "standby leader"
	}
	return "primary"
}

func state(member cluster.Member) string {
	switch {
	case !member.Serves:
		return "not serving"
	case member.Primary:
		return "running"
	case member.CaughtUp:
		return "streaming"
	}
	return "catching up"
}

func lag(member cluster.Member) string {
	if member.LagBytes == nil {
		return "-"
	}
	return Size(*member.LagBytes)
}

func pending(member cluster.Member) string {
	causes := member.PendingParameters
	if member.PodOutdated {
		causes = append([]string{"new pod"}, causes...)
	}
	return cmp.Or(strings.Join(causes, ", "), "-")
}

func (o Overview) details() string {
	var rows []string
	if o.Standby != nil && o.Standby.Streaming {
		rows = append(rows, fmt.Sprintf("Source\tstreaming, %d s behind", o.Standby.LagSeconds))
	} else if o.Standby != nil {
		rows = append(rows, "Source\tnot streaming")
	}
	rows = append(rows, "Last backup\t"+o.lastBackup())
	if b := o.Backups; b != nil && b.RecoverableFrom != nil && b.RecoverableUntil != nil {
		rows = append(rows, "Recoverable\tfrom "+b.RecoverableFrom.UTC().Format(time.RFC3339)+" to "+b.RecoverableUntil.UTC().Format(time.RFC3339))
	}
	if b := o.Backups; b != nil && b.Drill != nil && b.Drill.Failure == "" {
		rows = append(rows, fmt.Sprintf("Last drill\tpassed %s ago, and restored in %d s", duration.HumanDuration(max(0, o.now.Sub(b.Drill.Finished.Time))), b.Drill.RestoreSeconds))
	}
	for _, growth := range o.Storage.Growth {
		rows = append(rows, fmt.Sprintf("Growth\t%s has %s, and may have %s", growth.Volume, &growth.Size, &growth.Limit))
	}
	if len(o.Storage.Kept) > 0 {
		rows = append(rows, "Old volumes\t"+strings.Join(o.Storage.Kept, ", "))
	}
	heading := "Certificates"
	for _, certificate := range o.Certificates {
		rows, heading = append(rows, heading+"\t"+certificate.Name+" "+o.expiry(certificate)), ""
	}
	return table(rows)
}

func (o Overview) lastBackup() string {
	switch {
	case o.Backups == nil:
		return "none: there is no spec.backup"
	case o.Backups.Last == nil:
		return "none yet"
	}
	last := o.Backups.Last
	return fmt.Sprintf("%s, %s, %s, %s ago", last.Label, last.Type, Size(last.Size), duration.HumanDuration(max(0, o.now.Sub(last.Finished.Time))))
}

func (o Overview) expiry(certificate v1.Certificate) string {
	left := certificate.Expires.Sub(o.now)
	if left <= 0 {
		return "expired " + duration.HumanDuration(-left) + " ago"
	}
	return "expires in " + duration.HumanDuration(left)
}

func (o Overview) attention(palette colour.Palette) string {
	if len(o.Attention) == 0 {
		return "Nothing needs attention.\n"
	}
	lines := []string{palette.Bold("Needs attention")}
	for _, note := range o.Attention {
		lines = append(lines, "  "+palette.Red(note.Reason)+": "+colour.Escape(note.Message))
	}
	return strings.Join(lines, "\n") + "\n"
}

// list is empty if there are no entries.
func list[Entry any](palette colour.Palette, heading string, entries []Entry) string {
	if len(entries) == 0 {
		return ""
	}
	text := palette.Bold(heading) + "\n"
	for _, entry := range entries {
		text += "  " + colour.Escape(fmt.Sprint(entry)) + "\n"
	}
	return text
}

// headedTable is empty if there are no rows.
func headedTable(palette colour.Palette, heading string, rows []string) string {
	if len(rows) == 0 {
		return ""
	}
	first, rest, _ := strings.Cut(table(append([]string{heading}, rows...)), "\n")
	return palette.Bold(first) + "\n" + rest
}

func table(rows []string) string {
	var text strings.Builder
	columns := tabwriter.NewWriter(&text, 0, 0, 3, ' ', 0)
	_, _ = fmt.Fprintln(columns, strings.Join(rows, "\n")) // A Builder does not fail.
	_ = columns.Flush()
	return text.String()
}

// Size is a number of bytes as a person reads it.
func Size[Number int64 | uint64](count Number) string {
	bytes := float64(count)
	if bytes < 1024 {
		return fmt.Sprintf("%.0f B", bytes)
	}
	units := []string{"KiB", "MiB", "GiB", "TiB"}
	for bytes /= 1024; bytes >= 1024 && len(units) > 1; bytes /= 1024 {
		units = units[1:]
	}
	return fmt.Sprintf("%.1f %s", bytes, units[0])
}
