package cluster

import (
	"errors"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/pgsteady/pgsteady/engine"
	"github.com/pgsteady/pgsteady/internal/kube/pki"
)

// trustDelay is how long the kubelet may take to bring a changed Secret into every pod.
const trustDelay = 90 * time.Second

const trustChangedAnnotation = "pgsteady.io/trust-changed"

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
	return max(0, changed.Add(trustDelay).Sub(now))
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
func (o *Observed) storedCustom() Custom {
	name := MembersSecret(o.Resource.Name)
	if o.secrets[name] == nil {
		return Custom{}
	}
	stored := Custom{Roots: pki.Split(o.secretValue(name, "custom-ca.crt")), Changed: o.secrets[name].Annotations[trustChangedAnnotation]}
	served := pki.KeyPair{Certificate: o.secretValue(name, "server.crt"), Key: o.secretValue(name, "server.key")}
	if _, err := served.TLS(); err == nil && len(stored.Roots) > 0 && served.Key != o.keyPair(name).Key {
		stored.Served = &served
	}
	return stored
}

// wantedCustom is empty if the spec names no Secret.
func (o *Observed) wantedCustom() (Custom, error) {
	name := o.Resource.Spec.TLS.SecretName
	if name == "" {
		return Custom{}, nil
	}
	secret := o.Referenced[name]
	if secret == nil {
		return Custom{}, errors.New("it does not exist")
	}
	given := pki.KeyPair{Certificate: string(secret.Data[corev1.TLSCertKey]), Key: string(secret.Data[corev1.TLSPrivateKeyKey])}
	pair, root, err := pki.Accept(given, string(secret.Data["ca.crt"]), o.Now)
	return Custom{Served: &pair, Roots: []string{root}}, err
}

// custom takes one step from what is stored towards what is wanted.
func (o *Observed) custom() Custom {
	stored, now := o.storedCustom(), o.Now.UTC().Format(time.RFC3339)
	wanted, err := o.wantedCustom()
	root, isKnown := wanted.servedRoot(), stored.untilKnown(o.Now) == 0
	switch {
	case err != nil && stored.hasExpired(o.Now):
		return Custom{nil, stored.Roots, now} // No replica could connect any more.
	case err != nil:
		return stored
	case o.secrets[MembersSecret(o.Resource.Name)] == nil || !slices.ContainsFunc(o.pods(), isReady):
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

func (o *Observed) brokenCertificate() (engine.Verdict, bool) {
	_, err := o.wantedCustom()
	if err == nil {
		return engine.Verdict{}, false
	}
	inUse := "the last good certificate stays in use"
	if o.storedCustom().Served == nil {
		inUse = "the cluster serves its own certificate meanwhile"
	}
	return engine.Stalled("InvalidCertificate", "Secret %s, of spec.tls.secretName: %v; %s", o.Resource.Spec.TLS.SecretName, err, inUse).
		After(30 * time.Second), true // It may only be too early for it.
}

func (o *Observed) changingCertificate() (engine.Verdict, bool) {
	wanted, _ := o.wantedCustom()
	return engine.Reconciling("ChangingCertificate", "the new certificate is served once every pod has had %s to learn of its authority", trustDelay),
		wanted.servedRoot() != o.storedCustom().servedRoot()
}
