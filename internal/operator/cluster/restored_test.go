package cluster

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	v1 "github.com/pgsteady/pgsteady/api/v1"
	"github.com/pgsteady/pgsteady/internal/operator/cluster/pins"
)

func pinsWith(stored string) edit {
	return func(o *Observed) {
		o.configMaps["shop-pins"].UID, o.configMaps["shop-pins"].Annotations = "own", map[string]string{pins.UIDAnnotation: stored}
	}
}

func TestEmptyVolumesAreALossUnlessTheirClaimsWereDeleted(t *testing.T) {
	claimsMade := func(after time.Duration, deleted *metav1.Time) edit {
		return func(o *Observed) {
			o.Resource.CreationTimestamp = metav1.NewTime(now)
			for _, claim := range o.Claims {
				claim.CreationTimestamp, claim.DeletionTimestamp, claim.Spec.VolumeName = metav1.NewTime(now.Add(after)), deleted, ""
			}
		}
	}
	for name, test := range map[string]struct {
		edits []edit
		want  string
	}{
		"restored pins":                         {[]edit{pinsWith("original"), claimsMade(0, nil)}, v1.ReasonDataLost},
		"restored claims, and pins with no uid": {[]edit{pinsWith(""), claimsMade(-time.Second, nil)}, v1.ReasonDataLost},
		"a backup from before the first data":   {[]edit{pinsWith("original"), pin("initialized", ""), claimsMade(-time.Second, nil)}, ""},
		"new claims":                            {[]edit{pinsWith("own"), claimsMade(0, nil)}, ""},
		"new claims, and pins with no uid":      {[]edit{pinsWith(""), claimsMade(0, nil)}, ""},
		"claims that are being deleted":         {[]edit{pinsWith("own"), claimsMade(-time.Hour, &metav1.Time{Time: now})}, ""},
	} {
		o := observed(append(test.edits, successor, waitingToStart(empty, empty, empty))...)
		require.Equal(t, test.want, StateOf(o).Startup.Obstacle, name)
		require.Equal(t, test.want == v1.ReasonDataLost, StateOf(o).nextPins().Initialized, name)
	}
}

func TestRestoredPinsStayACopyUntilTheStatusKnowsOfTheData(t *testing.T) {
	o := observed(successor, pinsWith("original"), waitingToStart())
	require.Equal(t, "original", factsOf(t, o).PinsUID)
	o.Resource.Status = *StateOf(o).Status()
	require.True(t, o.Resource.Status.Initialized)
	require.Equal(t, "own", factsOf(t, o).PinsUID)
}
