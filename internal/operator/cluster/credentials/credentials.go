// Package credentials generates and renews a cluster's password and certificates, and reads the user's Secrets.
package credentials

import (
	"cmp"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	v1 "github.com/pgsteady/pgsteady/api/v1"
	"github.com/pgsteady/pgsteady/engine"
	"github.com/pgsteady/pgsteady/internal/kube/pki"
)

// Secrets are all that a cluster's credentials depend on.
type Secrets struct {
	Resource *v1.Postgres
	Now      time.Time
	// Own are the cluster's Secrets, by name.
	Own  map[string]*corev1.Secret
	User UserSecrets
	// InUse is true if a member serves, and so someone may rely on the present certificate.
	InUse bool
	// Confirmed is the Superuser.Staged whose password the members have.
	Confirmed string
	// Inherited is the superuser's password in the cluster that is being taken over.
	Inherited string
}

// Credentials are generated once, and read back from their Secrets until they are renewed.
type Credentials struct {
	Password  string       `json:"password"`
	Superuser Superuser    `json:"superuser"`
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

// Ensure returns the stored credentials, with those generated that are missing or due for renewal.
func (s Secrets) Ensure() (Credentials, error) {
	name, spec := s.Resource.Name, s.Resource.Spec
	credentials := Credentials{Custom: s.custom()}
	credentials.Password, credentials.Superuser = s.superuser()
	credentials.Superuser.Verify = pki.VerifyMode(cmp.Or(credentials.Custom.Served, &pki.KeyPair{}).Certificate, name+"-rw."+s.Resource.Namespace+".svc")
	var err error
	credentials.Authority, err = pki.EnsureAuthority(s.keyPair(AuthoritySecret(name)), name,
		lifetime(spec.TLS.AuthorityLifetime, pki.AuthorityLifetime), s.Now)
	if err != nil {
		return Credentials{}, err
	}
	issue := func(secret, role string, more v1.Services, services ...string) (pki.KeyPair, error) {
		for _, alias := range more.Aliases {
			services = append(services, alias.Name)
		}
		return pki.EnsureCertificate(s.keyPair(secret), credentials.Authority, pki.Subject{Role: role, Hosts: s.hostNames(services)},
			lifetime(spec.TLS.CertificateLifetime, pki.CertificateLifetime), s.Now)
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

func (s Secrets) hostNames(services []string) []string {
	hosts := []string{"localhost"}
	for _, service := range services {
		qualified := service + "." + s.Resource.Namespace
		hosts = append(hosts, service, qualified, qualified+".svc", qualified+".svc.cluster.local")
	}
	return hosts
}

// AdminLogin is a short-lived client certificate for the operator's role, as stored in a Secret or else new.
func (s Secrets) AdminLogin(secret string, authority pki.KeyPair) (pki.KeyPair, error) {
	return pki.EnsureCertificate(s.keyPair(secret), authority, pki.Subject{Role: "pgsteady"}, 24*time.Hour, s.Now)
}

// Value is empty if the cluster has no such Secret or key.
func (s Secrets) Value(name, key string) string {
	if secret := s.Own[name]; secret != nil {
		return string(secret.Data[key])
	}
	return ""
}

func (s Secrets) keyPair(secret string) pki.KeyPair {
	return pki.KeyPair{Certificate: s.Value(secret, corev1.TLSCertKey), Key: s.Value(secret, corev1.TLSPrivateKeyKey)}
}

// Certificates lists those that are stored, and says when the next pass must see to one.
func (s Secrets) Certificates() (inUse []v1.Certificate, next time.Duration) {
	note := func(name string, pair pki.KeyPair) {
		due, expiry := pair.Dates()
		if expiry.IsZero() {
			return
		}
		if name == "custom" {
			due = expiry
		}
		inUse, next = append(inUse, v1.Certificate{Name: name, Expires: metav1.NewTime(expiry)}), engine.Sooner(next, due.Sub(s.Now))
	}
	name, custom := s.Resource.Name, s.storedCustom()
	note("authority", s.keyPair(AuthoritySecret(name)))
	note("members", s.keyPair(MembersSecret(name)))
	note("pooler", s.keyPair(poolerSecret(name)))
	if custom.Served != nil {
		note("custom", *custom.Served)
	}
	return inUse, engine.Sooner(next, custom.untilKnown(s.Now))
}
