package rotation

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	v1 "github.com/pgsteady/pgsteady/api/v1"
)

func TestWhenAPasswordIsReplaced(t *testing.T) {
	const day = 24 * time.Hour
	now := time.Date(2026, 1, 31, 0, 0, 0, 0, time.UTC)
	monthly := &v1.Rotation{Every: "29d24h", Grace: "1h"}
	inGrace := State{Alternate: true, Last: now.Add(-31 * day), PreviousUntil: now.Add(time.Minute), Request: "old"}
	for name, c := range map[string]struct {
		spec    *v1.Rotation
		request string
		age     time.Duration
		state   State
		wait    time.Duration
		next    *State
	}{
		"nothing asked":       {age: 400 * day},
		"not yet":             {spec: monthly, age: 29 * day, wait: day},
		"by the Secret's age": {spec: monthly, age: 30 * day, next: &State{Alternate: true, Last: now, PreviousUntil: now.Add(time.Hour + time.Second)}},
		"by the last one":     {spec: monthly, age: 400 * day, state: State{Last: now.Add(-10 * day)}, wait: 20 * day},
		"asked": {
			request: `{"id": "a"}`, age: day, state: State{Alternate: true, Last: now.Add(-time.Hour)},
			next: &State{Last: now, PreviousUntil: now.Add(day + time.Second), Request: "a"},
		},
		"met before":          {request: `{"id": "a"}`, age: day, state: State{Request: "a"}},
		"met by a new Secret": {request: `{"id": "a"}`},
		"due in a grace":      {spec: monthly, age: 40 * day, state: inGrace, wait: time.Minute},
		"asked in a grace":    {request: `{"id": "a"}`, age: 40 * day, state: inGrace, wait: time.Minute},
		"at once":             {request: `{"id": "a", "grace": "0s"}`, age: 40 * day, state: inGrace, next: &State{Alternate: true, Last: now, Request: "a"}},
	} {
		secret := &metav1.ObjectMeta{Annotations: map[string]string{StateAnnotation: c.state.Text()}}
		if c.age > 0 {
			secret.CreationTimestamp.Time = now.Add(-c.age)
		}
		r := Of(c.spec, &metav1.ObjectMeta{Annotations: map[string]string{RequestAnnotation: c.request}}, secret, now)
		if require.Equal(t, c.next != nil, r.IsDue(), name); c.next != nil {
			require.Equal(t, *c.next, r.Rotated().State, name)
			require.False(t, r.Rotated().IsDue(), name)
		} else {
			require.Equal(t, c.wait, r.Wait(), name)
		}
	}
}
