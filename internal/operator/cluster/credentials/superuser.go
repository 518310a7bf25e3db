package credentials

import (
	"cmp"
	"crypto/rand"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/pgsteady/pgsteady/internal/operator/rotation"
	"github.com/pgsteady/pgsteady/internal/protocol"
)

// Superuser is how far the superuser's password is in its rotation. The members set the passwords, from a
// Secret that reaches them late. So a new one is first staged there, and published once they report it.
type Superuser struct {
	// Alternate is true while the published password is that of the second login.
	Alternate bool `json:"alternate"`
	// Other is the password of the login that is not published: the former one, a staged one, or none.
	Other string `json:"other"`
	// Staged names Other while that waits to be published.
	Staged string `json:"staged"`
	// Rotation is the text of a rotation.State.
	Rotation string `json:"rotation"`
	// Verify is the sslmode of the verified URIs.
	Verify string `json:"verify,omitempty"`
}

func superuserSecret(cluster string) string { return cluster + "-superuser" }

// Rotation is that of the superuser's password, as it is published.
func (s Secrets) Rotation() rotation.Rotation {
	secret := s.Own[superuserSecret(s.Resource.Name)]
	if s.Value(superuserSecret(s.Resource.Name), "password") == "" {
		secret = &corev1.Secret{}
	}
	return rotation.Of(s.Resource.Spec.SuperuserPassword.Rotation, s.Resource, secret, s.Now)
}

func (s Secrets) superuser() (password string, next Superuser) {
	current, mounted := s.Rotation(), MembersSecret(s.Resource.Name)
	password = cmp.Or(s.Inherited, s.Value(superuserSecret(s.Resource.Name), "password"), rand.Text())
	other, staged := s.Value(mounted, protocol.AlternatePasswordFile), s.Value(mounted, protocol.LoginsStampFile)
	if current.Alternate {
		other = s.Value(mounted, protocol.SuperuserPasswordFile)
	}
	// A stamp that is left from the last rotation stands for the password that is published now.
	round := strconv.FormatInt(current.Last.Unix(), 10) + "/"
	switch {
	case !current.IsDue() && current.InGrace():
		next.Other = other
	case !current.IsDue():
	case current.Grace() == 0:
		password, current = rand.Text(), current.Rotated()
	case other == "" || !strings.HasPrefix(staged, round):
		next.Other, next.Staged = rand.Text(), round+rand.Text()
	case s.Confirmed != staged:
		next.Other, next.Staged = other, staged
	default:
		password, next.Other, next.Staged, current = other, password, staged, current.Rotated()
	}
	next.Alternate, next.Rotation = current.Alternate, current.Text()
	return password, next
}
