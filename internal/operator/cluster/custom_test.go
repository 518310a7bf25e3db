package cluster

import (
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"

	"github.com/pgsteady/pgsteady/internal/kube/pki"
	"github.com/pgsteady/pgsteady/internal/operator/cluster/credentials"
)

// brought is a certificate from an authority of the user's.
func brought(t *testing.T, authority pki.KeyPair) *corev1.Secret {
	t.Helper()
	pair, err := pki.EnsureCertificate(pki.KeyPair{}, authority, pki.Subject{Role: "shop"}, time.Hour, now)
	require.NoError(t, err)
	return &corev1.Secret{Data: map[string][]byte{"tls.crt": []byte(pair.Certificate), "tls.key": []byte(pair.Key), "ca.crt": []byte(authority.Certificate)}}
}

// passAt stores what the rules would, and returns the certificate that is then served.
func (o *Observed) passAt(t *testing.T, after time.Duration) (served string, roots []string) {
	o.Now = now.Add(after)
	custom := factsOf(t, o).Custom
	stored := &corev1.Secret{Data: map[string][]byte{"custom-ca.crt": []byte(strings.Join(custom.Roots, ""))}}
	stored.Annotations = map[string]string{credentials.TrustChangedAnnotation: custom.Changed}
	if custom.Served != nil {
		stored.Data["server.crt"], stored.Data["server.key"] = []byte(custom.Served.Certificate), []byte(custom.Served.Key)
	}
	o.secrets["shop-members"] = stored
	return string(stored.Data["server.crt"]), custom.Roots
}

func TestARootIsTrustedBeforeAndAfterItIsServed(t *testing.T) {
	first, err := pki.EnsureAuthority(pki.KeyPair{}, "first", 24*time.Hour, now)
	require.NoError(t, err)
	second, err := pki.EnsureAuthority(pki.KeyPair{}, "second", 24*time.Hour, now)
	require.NoError(t, err)
	a, b := first.Certificate, second.Certificate
	one, renewed, other, own := brought(t, first), brought(t, first), brought(t, second), &corev1.Secret{}
	broken := &corev1.Secret{Data: map[string][]byte{"tls.crt": other.Data["tls.crt"], "tls.key": one.Data["tls.key"]}}

	o := observed()
	o.passAt(t, 0)
	for _, step := range []struct {
		seconds       int
		given, served *corev1.Secret
		roots         []string
		reason        string
		nextLook      time.Duration
	}{
		{0, nil, own, nil, "InvalidCertificate", 0},
		{10, one, own, []string{a}, "ChangingCertificate", credentials.TrustDelay},
		{99, one, own, []string{a}, "ChangingCertificate", time.Second},
		{100, one, one, []string{a}, "Ready", credentials.TrustDelay},
		{101, renewed, renewed, []string{a}, "Ready", credentials.TrustDelay - time.Second},
		{200, broken, renewed, []string{a}, "InvalidCertificate", 3400 * time.Second},
		{210, nil, renewed, []string{a}, "InvalidCertificate", 3390 * time.Second},
		{300, other, renewed, []string{a, b}, "ChangingCertificate", credentials.TrustDelay},
		{1000, other, other, []string{b, a}, "Ready", credentials.TrustDelay},
		{1089, other, other, []string{b, a}, "Ready", time.Second},
		{1090, other, other, []string{b}, "Ready", 2510 * time.Second},
		{1100, own, own, []string{b}, "Ready", credentials.TrustDelay},
		{1190, own, own, nil, "Ready", 0},
		{2000, one, own, []string{a}, "ChangingCertificate", credentials.TrustDelay},
		{2090, one, one, []string{a}, "Ready", credentials.TrustDelay},
		{3601, one, own, []string{a}, "InvalidCertificate", credentials.TrustDelay},
	} {
		o.Resource.Spec.TLS.SecretName, o.UserSecrets = "cert", map[string]*corev1.Secret{"cert": step.given}
		if step.given == own {
			o.Resource.Spec.TLS.SecretName = ""
		}
		served, roots := o.passAt(t, time.Duration(step.seconds)*time.Second)
		require.Equal(t, string(step.served.Data["tls.crt"]), served, "at %d s", step.seconds)
		require.Equal(t, step.roots, roots, "at %d s", step.seconds)
		require.Equal(t, step.reason, StateOf(o).Verdict().Reason, "at %d s", step.seconds)
		require.Equal(t, step.nextLook, StateOf(o).nextLook(), "at %d s", step.seconds)
	}
}
