package members

import (
	"cmp"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	v1 "github.com/pgsteady/pgsteady/api/v1"
	"github.com/pgsteady/pgsteady/internal/protocol"
)

// lostSlotsAreShown outlasts a consumer that makes its slot anew at once, and so would hide the gap.
const lostSlotsAreShown = 24 * time.Hour

func (s Set) slotsOf(member string) []string {
	return protocol.StatusIn(cmp.Or(s.Pods[s.Ordinal(member)], &corev1.Pod{}).Annotations).Slots.Names
}

// LackedSlot is one of the primary's slots of which a member has no copy, or "".
func (s Set) LackedSlot(member string) string {
	copies := s.slotsOf(member)
	for _, slot := range s.PrimaryStatus().Slots.Names {
		if !slices.Contains(copies, slot) {
			return slot
		}
	}
	return ""
}

// Slots is the status of users' slots, given the last one.
func (s Set) Slots(last v1.SlotsStatus) v1.SlotsStatus {
	next := v1.SlotsStatus{ServerStart: last.ServerStart, Present: last.Present}
	next.Lost = slices.DeleteFunc(slices.Clone(last.Lost), func(lost v1.LostSlot) bool { return s.Now.Sub(lost.Time.Time) >= lostSlotsAreShown })
	report := s.PrimaryStatus().Slots
	if report.ServerStart.IsZero() {
		return next
	}
	for _, slot := range last.Present {
		if !slices.Contains(report.Names, slot.Name) && !last.ServerStart.Equal(&metav1.Time{Time: report.ServerStart}) {
			next.Lost = append(next.Lost, v1.LostSlot{Name: slot.Name, Time: metav1.NewTime(s.Now.Truncate(time.Second))})
		}
	}
	next.ServerStart, next.Present = nil, nil
	if len(report.Names) == 0 {
		return next
	}
	copies := map[string][]string{}
	for _, member := range s.replicas() {
		for _, name := range s.slotsOf(member) {
			copies[name] = append(copies[name], member)
		}
	}
	next.ServerStart = &metav1.Time{Time: report.ServerStart}
	for _, name := range report.Names {
		next.Present = append(next.Present, v1.Slot{Name: name, Copies: copies[name]})
	}
	return next
}

// LostSlots says which there are, and how long until that changes. It returns "" if there are none.
func (s Set) LostSlots(status v1.SlotsStatus) (message string, wait time.Duration) {
	var phrases []string
	for _, lost := range slices.Backward(status.Lost) {
		phrases = append(phrases, "the slot "+lost.Name+" was lost at "+lost.Time.UTC().Format(time.RFC3339)+", so its consumer has missed changes")
		wait = lost.Time.Add(lostSlotsAreShown).Sub(s.Now)
	}
	return strings.Join(phrases, "; "), wait
}
