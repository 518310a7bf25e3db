package credentials

import (
	"errors"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"

	v1 "github.com/pgsteady/pgsteady/api/v1"
	"github.com/pgsteady/pgsteady/engine"
	"github.com/pgsteady/pgsteady/internal/kube/pki"
)

// TrustDelay is how long the kubelet may take to bring a changed Secret into every pod.
const TrustDelay = 90 * time.Second

// TrustChangedAnnotation, on the members' Secret, stores Custom.Changed.
const TrustChangedAnnotation = "pgsteady.io/trust-changed"

// Custom is how far the cluster is with the certificate of spec.tls.secretName.
//
// Replicas, poolers and clients get a new Secret at different moments. So a new root is trusted for a
// while before its certificate is served, and the old one for a while after that.
type Custom struct {
	// Served is nil while the cluster serves its own certificates.
	Served *pki.KeyPair `json:"served,omitempty"`
	// Roots are trusted beside the cluster's own authority. That of Served comes first.
	Roots []string `json:"roots,omitempty"`
	// Changed is when the last step was taken, in RFC 3339, until all is done.
	Changed string `json:"changed,omitempty"`
}

func (c Custom) untilKnown(now time.Time) time.Duration {
	changed, err := time.Parse(time.RFC3339, c.Changed)
	if err != nil {
		return 0
	}
	return max(0, changed.Add(TrustDelay).Sub(now))
}

func (c Custom) hasExpired(now time.Time) bool {
	if c.Served == nil {
		return false
	}
	_, expiry := c.Served.Dates()
	return !now.Before(expiry)
}

func (c Custom) servedRoot() string {
	if c.Served == nil {
		return ""
	}
	return c.Roots[0]
}

// storedCustom holds the last good certificate.
func (s Secrets) storedCustom() Custom {
	name := MembersSecret(s.Resource.Name)
	if s.Own[name] == nil {
		return Custom{}
	}
	stored := Custom{Roots: pki.Split(s.Value(name, "custom-ca.crt")), Changed: s.Own[name].Annotations[TrustChangedAnnotation]}
	served := pki.KeyPair{Certificate: s.Value(name, "server.crt"), Key: s.Value(name, "server.key")}
	if _, err := served.TLS(); err == nil && len(stored.Roots) > 0 && served.Key != s.keyPair(name).Key {
		stored.Served = &served
	}
	return stored
}

// wantedCustom is empty if the spec names no Secret.
func (s Secrets) wantedCustom() (Custom, error) {
	name := s.Resource.Spec.TLS.SecretName
	if name == "" {
		return Custom{}, nil
	}
	secret := s.User[name]
	if secret == nil {
		return Custom{}, errors.New("it does not exist")
	}
	given := pki.KeyPair{Certificate: string(secret.Data[corev1.TLSCertKey]), Key: string(secret.Data[corev1.TLSPrivateKeyKey])}
	pair, root, err := pki.Accept(given, string(secret.Data["ca.crt"]), s.Now)
	return Custom{Served: &pair, Roots: []string{root}}, err
}

// custom takes one step from what is stored towards what is wanted.
func (s Secrets) custom() Custom {
	stored, now := s.storedCustom(), s.Now.UTC().Format(time.RFC3339)
	wanted, err := s.wantedCustom()
	root, isKnown := wanted.servedRoot(), stored.untilKnown(s.Now) == 0
	switch {
	case err != nil && stored.hasExpired(s.Now):
		return Custom{nil, stored.Roots, now} // No replica could connect any more.
	case err != nil:
		return stored
	case s.Own[MembersSecret(s.Resource.Name)] == nil || !s.InUse:
		return wanted // Nobody knows the old one.
	case root == stored.servedRoot() && isKnown:
		return wanted
	case root == stored.servedRoot():
		return Custom{wanted.Served, stored.Roots, stored.Changed}
	case root == "":
		return Custom{nil, stored.Roots, now}
	case !slices.Contains(stored.Roots, root):
		return Custom{stored.Served, append(stored.Roots, root), now}
	case isKnown:
		return Custom{wanted.Served, append(wanted.Roots, slices.DeleteFunc(stored.Roots, func(other string) bool { return other == root })...), now}
	}
	return stored
}

// InvalidCertificate reports a Secret in spec.tls.secretName that cannot be served.
func (s Secrets) InvalidCertificate() engine.Verdict {
	_, err := s.wantedCustom()
	if err == nil {
		return engine.Verdict{}
	}
	inUse := "the last good certificate stays in use"
	if s.storedCustom().Served == nil {
		inUse = "the cluster serves its own certificate meanwhile"
	}
	return engine.Stalled(v1.ReasonInvalidCertificate, "Secret %s, of spec.tls.secretName: %v; %s", s.Resource.Spec.TLS.SecretName, err, inUse).
		After(30 * time.Second) // It may only be too early for it.
}

// ChangingCertificate reports a certificate that waits until its authority is trusted.
func (s Secrets) ChangingCertificate() engine.Verdict {
	if wanted, _ := s.wantedCustom(); wanted.servedRoot() == s.storedCustom().servedRoot() {
		return engine.Verdict{}
	}
	return engine.Reconciling(v1.ReasonChangingCertificate, "the new certificate is served once every pod has had %s to learn of its authority", TrustDelay)
}
