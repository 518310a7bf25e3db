package kubetest

import (
	"fmt"
	"slices"
	"strings"

	"github.com/stretchr/testify/require"
	eventsv1 "k8s.io/api/events/v1"

	"github.com/pgsteady/pgsteady/engine"
)

// Events lists the operator's Events in this namespace, as "Type Reason: note".
func (s *Space) Events() []string {
	s.T.Helper()
	var list eventsv1.EventList
	require.NoError(s.T, s.Client.List(s.T.Context(), &list))
	var events []string
	for _, event := range list.Items {
		if event.ReportingController == engine.FieldManager {
			events = append(events, event.Type+" "+event.Reason+": "+event.Note)
		}
	}
	return events
}

// AwaitEvent waits until one of Events starts with this text.
func (s *Space) AwaitEvent(start string) {
	s.T.Helper()
	s.Await("the Event "+start, func() error {
		if events := s.Events(); !slices.ContainsFunc(events, func(event string) bool { return strings.HasPrefix(event, start) }) {
			return fmt.Errorf("there are %q", events)
		}
		return nil
	})
}
