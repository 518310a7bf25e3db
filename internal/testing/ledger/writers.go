package ledger

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/anishathalye/porcupine"
)

// oneWriter is a database whose terms follow each other: none comes back, and the timeline never falls. Its
// state is the terms so far. Two members can have the same timeline, if the first one's history was lost with it.
var oneWriter = porcupine.Model{
	Init: func() any { return []Term{{}} },
	Step: func(state, _, output any) (bool, any) {
		terms, term := state.([]Term), output.(Term)
		current := terms[len(terms)-1]
		if term == current {
			return true, terms
		}
		return term.Timeline >= current.Timeline && !slices.Contains(terms, term), append(slices.Clip(terms), term)
	},
	Equal: func(a, b any) bool { return slices.Equal(a.([]Term), b.([]Term)) },
}

// checkOneWriter asks whether the acknowledged writes are linearizable on oneWriter. So an answer that
// arrives late is no violation, but a write that a former primary begins after its successor's first is.
func checkOneWriter(writes []Write) []Violation {
	spans := spansOf(writes)
	var operations []porcupine.Operation
	for _, s := range spans {
		// Every other write of a term overlaps the time between these two, and so fits wherever they do.
		for _, write := range []Write{s.first, s.last} {
			origin := spans[0].first.Start
			operations = append(operations, porcupine.Operation{
				Call: int64(write.Start.Sub(origin)), Return: int64(write.End.Sub(origin)), Output: write.Term,
			})
		}
	}
	if porcupine.CheckOperations(oneWriter, operations) {
		return nil
	}
	var told []string
	for _, s := range spans {
		told = append(told, fmt.Sprintf("%s from %s to %s", s.first.Term, clock(s.first.End), clock(s.last.Start)))
	}
	return []Violation{{TwoWriters, strings.Join(told, ", ")}}
}

// A span has, of the writes that one term acknowledged, the first to end and the last to start.
type span struct{ first, last Write }

func spansOf(writes []Write) []span {
	var spans []span
	for _, write := range writes {
		if write.Outcome != Acknowledged {
			continue
		}
		i := slices.IndexFunc(spans, func(s span) bool { return s.first.Term == write.Term })
		if i < 0 {
			spans = append(spans, span{write, write})
			continue
		}
		if write.End.Before(spans[i].first.End) {
			spans[i].first = write
		}
		if write.Start.After(spans[i].last.Start) {
			spans[i].last = write
		}
	}
	slices.SortFunc(spans, func(a, b span) int { return time.Time.Compare(a.first.End, b.first.End) })
	return spans
}
