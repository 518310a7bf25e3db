package pgbackrest

import (
	"cmp"
	"context"
	"slices"
	"strconv"
	"strings"
	"time"
)

// KeepAnnotation exempts a backup from expiry, with the others of its full backup.
const KeepAnnotation = "pgsteady-keep"

// Retention keeps what either of its fields asks for.
type Retention struct {
	// Days is how far back every moment stays restorable.
	Days int
	// Full is the least number of full backups.
	Full int
}

// FullOf is the label of the full backup that a backup builds on, or its own.
func FullOf(label string) string {
	full, _, _ := strings.Cut(label, "_")
	return full
}

// Kept are the labels of the full backups that are exempt from expiry.
func Kept(backups []Backup) (labels []string) {
	for _, b := range backups {
		if b.Annotations[KeepAnnotation] != "" && !slices.Contains(labels, FullOf(b.Label)) {
			labels = append(labels, FullOf(b.Label))
		}
	}
	return labels
}

// Expire removes the backups and the WAL that neither the retention nor KeepAnnotation needs, and reports
// whether there were any. pgBackRest's own retention goes by number or by age, and knows nothing of timelines.
func (c *Client) Expire(ctx context.Context, retention Retention, now time.Time) (expired bool, err error) {
	k, err := c.readCatalog(ctx)
	if err != nil {
		return false, err
	}
	var fulls []string
	for _, b := range k.backups {
		if b.Type == Full {
			fulls = append(fulls, b.Label)
		}
	}
	cutoff, kept := now.AddDate(0, 0, -retention.Days), Kept(k.backups)
	if retention.Days == 0 { // Not even the present second, which the newest backup may not yet cover.
		cutoff = now.Add(time.Hour)
	}
	before := func(first string) []string {
		return slices.DeleteFunc(slices.Clone(fulls), func(label string) bool { return label >= first || slices.Contains(kept, label) })
	}
	// On most days this shows that nothing can go, without a listing of the archive.
	base, found := newest(k.backups, func(b Backup) bool { return endedBy(b, cutoff) })
	if !found {
		return false, nil
	}
	first := min(FullOf(base.Label), fulls[max(0, len(fulls)-max(1, retention.Full))])
	if len(before(first)) == 0 {
		return false, nil
	}
	periods, err := c.periods(ctx, k)
	if err != nil {
		return false, err
	}
	first = min(first, cmp.Or(oldestNeeded(periods, cutoff), first))
	withWAL := "--repo1-retention-archive=" + strconv.Itoa(len(fulls)-slices.Index(fulls, first))
	for _, label := range before(first) {
		if _, err := c.work(ctx, "expire", "--set="+label, withWAL); err != nil {
			return expired, err
		}
		expired = true
	}
	return expired, nil
}

// oldestNeeded is the label of the oldest full backup that some moment since the cutoff depends on.
func oldestNeeded(periods []period, cutoff time.Time) (label string) {
	for _, p := range periods {
		begin := slices.MaxFunc([]time.Time{cutoff, p.restored}, time.Time.Compare)
		base, covers := newest(p.backups, func(b Backup) bool { return endedBy(b, begin) })
		if !covers && len(p.backups) > 0 {
			base = p.backups[0]
		}
		if base.Label != "" {
			label = min(cmp.Or(label, FullOf(base.Label)), FullOf(base.Label))
		}
		if !p.restored.After(cutoff) && (covers || !p.restored.IsZero()) {
			break
		}
	}
	return label
}
