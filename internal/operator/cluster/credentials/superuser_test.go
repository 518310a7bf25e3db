package credentials

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	v1 "github.com/pgsteady/pgsteady/api/v1"
	"github.com/pgsteady/pgsteady/internal/operator/rotation"
	"github.com/pgsteady/pgsteady/internal/protocol"
)

func TestTheSuperusersPasswordIsPublishedOnlyOnceTheMembersHaveIt(t *testing.T) {
	s := Secrets{Resource: &v1.Postgres{ObjectMeta: metav1.ObjectMeta{Name: "shop"}}, Now: time.Now()}
	s.Resource.Spec.SuperuserPassword.Rotation = &v1.Rotation{Every: "30d", Grace: "30d"}
	created := metav1.NewTime(s.Now)
	// pass stores the result as the rules do.
	pass := func() (string, Superuser) {
		password, state := s.superuser()
		own, alternate := password, state.Other
		if state.Alternate {
			own, alternate = alternate, own
		}
		s.Own = map[string]*corev1.Secret{
			"shop-superuser": {
				ObjectMeta: metav1.ObjectMeta{CreationTimestamp: created, Annotations: map[string]string{rotation.StateAnnotation: state.Rotation}},
				Data:       map[string][]byte{"password": []byte(password)},
			},
			"shop-members": {Data: map[string][]byte{
				protocol.SuperuserPasswordFile: []byte(own), protocol.AlternatePasswordFile: []byte(alternate), protocol.LoginsStampFile: []byte(state.Staged),
			}},
		}
		return password, state
	}
	published, _ := pass()
	seen := []string{published}
	for round := range 3 {
		// No pass comes between one rotation and the next, so the last stamp is still there, and confirmed.
		s.Now = s.Now.Add(31 * 24 * time.Hour)
		password, staged := pass()
		require.Equal(t, published, password)
		require.NotContains(t, seen, staged.Other)
		_, again := pass()
		require.Equal(t, staged, again)

		s.Confirmed = staged.Staged
		password, state := pass()
		require.Equal(t, []any{staged.Other, published, round%2 == 0}, []any{password, state.Other, state.Alternate})
		published, seen = password, append(seen, password)
	}
	s.Resource.Spec.SuperuserPassword.Rotation, s.Now = nil, s.Now.Add(31*24*time.Hour)
	password, state := pass()
	require.Equal(t, []string{published, "", ""}, []string{password, state.Other, state.Staged})
}
