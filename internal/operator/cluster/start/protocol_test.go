package start

import "testing"

func TestAnUnknownGateIsClosed(t *testing.T) {
	for state, want := range map[string]Gate{
		"Open": open, "Lead": lead("db-1"), "Initialize": initialize("db-1"),
		"Closed": closed, "": closed, "open": closed, "Restore": closed,
	} {
		if got := GateIn(map[string]string{"gate": state, "gate-member": "db-1"}); got != want {
			t.Errorf("%q: got %+v, want %+v", state, got, want)
		}
	}
}

// Running members keep their agent, so these texts must stay readable.
func TestReportsOfOlderAndNewerAgentsAreRead(t *testing.T) {
	for text, want := range map[string]Report{
		`{"started":true}`:                         {Started: true},
		`{"content":"Empty","addedLater":1}`:       {Content: Empty},
		`{"content":"Unreadable","problem":"why"}`: {Content: Unreadable, Problem: "why"},
		`{"content":"Data","systemID":"7","timeline":2,"lastRecord":18446744073709551615,"wasPrimary":true}`: {
			Content: Data, SystemID: "7", Timeline: 2, LastRecord: 1<<64 - 1, WasPrimary: true,
		},
	} {
		if got := ReportIn(map[string]string{"pgsteady.io/volume": text}); got == nil || *got != want {
			t.Errorf("%s: got %+v, want %+v", text, got, want)
		}
	}
}

func TestADamagedReportCountsAsNone(t *testing.T) {
	for _, text := range []string{"", "null", "{}", "Empty", `{"content":"Data","timeline":"two"}`} {
		if got := ReportIn(map[string]string{ReportAnnotation: text}); got != nil {
			t.Errorf("%q: got %+v", text, got)
		}
	}
}
