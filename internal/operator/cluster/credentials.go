package cluster

import (
	"cmp"
	"crypto/rand"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	v1 "github.com/pgsteady/pgsteady/api/v1"
	"github.com/pgsteady/pgsteady/internal/kube/pki"
)

// Credentials are generated once, and read back from their Secrets until they are renewed.
type Credentials struct {
	Password  string       `json:"password"`
	Authority pki.KeyPair  `json:"authority"`
	Member    pki.KeyPair  `json:"member"`
	Pooler    *pki.KeyPair `json:"pooler,omitempty"`
	Custom    Custom       `json:"custom"`
}

// AuthoritySecret is the name of the Secret with a cluster's certificate authority.
func AuthoritySecret(cluster string) string { return cluster + "-members-ca" }

// MembersSecret is the name of the Secret that a cluster's members mount.
func MembersSecret(cluster string) string { return cluster + "-members" }

func poolerSecret(cluster string) string { return cluster + "-pooler-tls" }

// TrustKey, in the MembersSecret, holds the authorities by which a client knows the members.
const TrustKey = "server-ca.crt"

func (o *Observed) credentials() (Credentials, error) {
	name, spec := o.Resource.Name, o.Resource.Spec
	credentials := Credentials{Password: cmp.Or(o.secretValue(name+"-superuser", "password"), rand.Text()), Custom: o.custom()}
	var err error
	credentials.Authority, err = pki.EnsureAuthority(o.keyPair(AuthoritySecret(name)), name,
		lifetime(spec.TLS.AuthorityLifetime, pki.AuthorityLifetime), o.Now)
	if err != nil {
		return Credentials{}, err
	}
	issue := func(secret, role string, more v1.Services, services ...string) (pki.KeyPair, error) {
		for _, alias := range more.Aliases {
			services = append(services, alias.Name)
		}
		return pki.EnsureCertificate(o.keyPair(secret), credentials.Authority, pki.Subject{Role: role, Hosts: o.hostNames(services)},
			lifetime(spec.TLS.CertificateLifetime, pki.CertificateLifetime), o.Now)
	}
	credentials.Member, err = issue(MembersSecret(name), "pgsteady_replication", spec.Services, name+"-rw", name+"-ro", name+"-members", "*."+name+"-members")
	if err != nil || spec.Pooler == nil {
		return credentials, err
	}
	pair, err := issue(poolerSecret(name), "pgsteady_pooler", spec.Pooler.Services, name+"-pooler", name+"-pooler-ro")
	credentials.Pooler = &pair
	return credentials, err
}

func lifetime(text string, otherwise time.Duration) time.Duration {
	parsed, _ := time.ParseDuration(text) // The CRD admits no other.
	return cmp.Or(parsed, otherwise)
}

func (o *Observed) hostNames(services []string) []string {
	hosts := []string{"localhost"}
	for _, service := range services {
		qualified := service + "." + o.Resource.Namespace
		hosts = append(hosts, service, qualified, qualified+".svc", qualified+".svc.cluster.local")
	}
	return hosts
}

func (o *Observed) secretValue(name, key string) string {
	if secret := o.secrets[name]; secret != nil {
		return string(secret.Data[key])
	}
	return ""
}

func (o *Observed) keyPair(secret string) pki.KeyPair {
	return pki.KeyPair{Certificate: o.secretValue(secret, corev1.TLSCertKey), Key: o.secretValue(secret, corev1.TLSPrivateKeyKey)}
}

// certificates lists those that are stored, and says when the next pass must see to one.
func (o *Observed) certificates() (inUse []v1.Certificate, next time.Duration) {
	note := func(name string, pair pki.KeyPair) {
		due, expiry := pair.Dates()
		if expiry.IsZero() {
			return
		}
		if name == "custom" {
			due = expiry
		}
		inUse, next = append(inUse, v1.Certificate{Name: name, Expires: metav1.NewTime(expiry)}), sooner(next, due.Sub(o.Now))
	}
	name, custom := o.Resource.Name, o.storedCustom()
	note("authority", o.keyPair(AuthoritySecret(name)))
	note("members", o.keyPair(MembersSecret(name)))
	note("pooler", o.keyPair(poolerSecret(name)))
	if custom.Served != nil {
		note("custom", *custom.Served)
	}
	return inUse, sooner(next, custom.untilKnown(o.Now))
}

// sooner ignores a wait that is over.
func sooner(a, b time.Duration) time.Duration {
	if a <= 0 || 0 < b && b < a {
		return max(b, 0)
	}
	return a
}
