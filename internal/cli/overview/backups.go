package overview

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/pgsteady/pgsteady/internal/protocol"
)

// InventoryText is what pgsteady backups prints.
func InventoryText(inventory protocol.Inventory) string {
	if len(inventory.Backups) == 0 {
		return "The repository has no backups.\n"
	}
	rows := []string{"LABEL\tTYPE\tFINISHED\tVERSION\tDATABASE\tSTORED\tNAME\tNOTES"}
	for _, b := range inventory.Backups {
		var notes []string
		for note, applies := range map[string]bool{"kept": b.Keep, "on an abandoned timeline": b.Abandoned, "corrupt pages": b.CorruptPages} {
			if applies {
				notes = append(notes, note)
			}
		}
		slices.Sort(notes)
		rows = append(rows, strings.Join([]string{
			b.Label, b.Type, b.Stop.Format(time.RFC3339), b.Version, Size(b.Size), Size(b.StoredSize), cmp.Or(b.Name, "-"), cmp.Or(strings.Join(notes, ", "), "-"),
		}, "\t"))
	}
	spans := []string{"RECOVERABLE FROM\tUNTIL"}
	for _, span := range inventory.Spans {
		spans = append(spans, span.From.Format(time.RFC3339)+"\t"+span.Until.Format(time.RFC3339))
	}
	if len(inventory.Spans) == 0 {
		spans = []string{"No WAL follows these backups yet, so only their ends can be restored."}
	}
	return table(rows) + "\n" + table(spans)
}
