package protocol

import "testing"

func TestAnUnknownStartupStateLetsNoMemberStart(t *testing.T) {
	closed := Startup{State: StartNone}
	for state, want := range map[string]Startup{
		"Open": {State: StartAll}, "Lead": {StartLead, "db-1"}, "Initialize": {StartInitialize, "db-1"},
		"Closed": closed, "": closed, "open": closed, "Restore": closed,
	} {
		if got := StartupIn(map[string]string{"gate": state, "gate-member": "db-1"}); got != want {
			t.Errorf("%q: got %+v, want %+v", state, got, want)
		}
	}
}

// Running members keep their agent, so these texts must stay readable.
func TestReportsOfOlderAndNewerAgentsAreRead(t *testing.T) {
	for text, want := range map[string]VolumeReport{
		`{"started":true}`:                         {Started: true},
		`{"content":"Empty","addedLater":1}`:       {Content: VolumeEmpty},
		`{"content":"Unreadable","problem":"why"}`: {Content: VolumeUnreadable, Problem: "why"},
		`{"content":"Data","systemID":"7","timeline":2,"lastRecord":18446744073709551615,"wasPrimary":true}`: {
			Content: VolumeData, SystemID: "7", Timeline: 2, LastRecord: 1<<64 - 1, WasPrimary: true,
		},
	} {
		if got := VolumeReportIn(map[string]string{"pgsteady.io/volume": text}); got == nil || *got != want {
			t.Errorf("%s: got %+v, want %+v", text, got, want)
		}
	}
}

func TestADamagedReportCountsAsNone(t *testing.T) {
	for _, text := range []string{"", "null", "{}", "Empty", `{"content":"Data","timeline":"two"}`} {
		if got := VolumeReportIn(map[string]string{VolumeAnnotation: text}); got != nil {
			t.Errorf("%q: got %+v", text, got)
		}
	}
}
