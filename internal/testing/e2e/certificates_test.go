package e2e

import (
	"crypto/tls"
	"crypto/x509"
	"fmt"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"

	"github.com/pgsteady/pgsteady/internal/kube/pki"
	"github.com/pgsteady/pgsteady/internal/testing/kubetest"
	"github.com/pgsteady/pgsteady/testenv"
)

var servicesWithTLS = []string{"shop-rw", "shop-ro", "shop-members", "shop-pooler", "shop-pooler-ro"}

func rootsIn(bundle string) *x509.CertPool {
	roots := x509.NewCertPool()
	roots.AppendCertsFromPEM([]byte(bundle))
	return roots
}

// verifyFull runs a query as the application, and returns the certificate that it was shown.
func (s site) verifyFull(uri, service, authorities string) (shown *x509.Certificate, err error) {
	host := service + "." + s.Name + ".svc"
	config := connectionTo(s.T, strings.Replace(uri, "shop-rw."+s.Name+".svc", host, 1))
	config.TLSConfig = &tls.Config{RootCAs: rootsIn(authorities), ServerName: host, VerifyConnection: func(state tls.ConnectionState) error {
		shown = state.PeerCertificates[0]
		return nil
	}}
	err = s.tryAt(config, "SELECT")
	return shown, err
}

func (s site) patronisCertificate(pod string) (*x509.Certificate, error) {
	plain, err := nodes.Dial(s.T.Context(), "tcp", s.addressOf(pod)+":8008")
	if err != nil {
		return nil, err
	}
	connection := tls.Client(plain, &tls.Config{RootCAs: rootsIn(s.secretValue("shop-superuser", "ca.crt")), ServerName: "localhost"})
	defer connection.Close()
	if err := connection.HandshakeContext(s.T.Context()); err != nil {
		return nil, err
	}
	return connection.ConnectionState().PeerCertificates[0], nil
}

func TestCertificatesAreRenewedUnderLoad(t *testing.T) {
	testenv.LongOnly(t)
	inParallel(t)
	s := newSite(t)
	s.start("instances: 2", "pooler: {instances: 1, replicaPool: true}", application)
	s.startApplication("shop-app")
	uri, lives := s.secretValue("shop-app", "uri"), s.lives()
	w := s.startWriterAt(s.secretValue("shop-app", "pooler-uri"), time.Minute)

	s.Patch(shop, "tls: {authorityLifetime: 150s, certificateLifetime: 2m}")
	longLived := s.secretValue("shop-members-ca", "tls.crt")
	old := string(kubetest.AwaitObject(s.Space, "shop-app", "to have the short-lived authority", func(secret *corev1.Secret) bool {
		_, expiry := pki.KeyPair{Certificate: string(secret.Data["ca.crt"])}.Dates()
		return time.Until(expiry) < time.Hour
	}).Data["ca.crt"])
	renewal, expiry := pki.KeyPair{Certificate: old}.Dates()
	isRenewed := func(c *x509.Certificate) bool {
		return c.NotAfter.After(renewal.Add(110*time.Second)) && c.NotAfter.Before(expiry.Add(time.Hour))
	}

	s.Await("every Service to show a certificate from after the authority's renewal", func() (err error) {
		for _, service := range servicesWithTLS {
			for _, authority := range []string{old, s.secretValue("shop-app", "ca.crt")} {
				shown, failure := s.verifyFull(uri, service, authority)
				require.NoError(t, failure, service)
				if !isRenewed(shown) {
					err = fmt.Errorf("%s has one until %s", service, shown.NotAfter)
				}
			}
		}
		time.Sleep(time.Second) // This is the load, which need not starve the other tests.
		return err
	})
	require.NotEqual(t, old, s.secretValue("shop-app", "ca.crt"))
	for _, pod := range []string{"shop-0", "shop-1"} {
		s.Await("Patroni to serve a new one", func() error {
			shown, err := s.patronisCertificate(pod)
			return expect("true")(strconv.FormatBool(err == nil && isRenewed(shown)), err)
		})
	}
	_, err := s.Try(longLived, "exec", "--stdin", "app", "--", "tee", "/tmp/ca.crt")
	require.NoError(t, err)
	for _, service := range servicesWithTLS {
		_, err := s.ask("s|shop-rw[^:]*|"+service+"|; s|=require|=verify-full\\&sslrootcert=/tmp/ca.crt|", "SELECT")
		require.NoError(t, err, "libpq, at %s", service)
	}
	w.requireAllKept()
	require.Zero(t, w.failures)
	require.Equal(t, lives, s.lives())
}

// issue puts a certificate into the Secret shop-cert, as cert-manager would.
func (s site) issue(authority pki.KeyPair, subject pki.Subject) pki.KeyPair {
	pair, err := pki.EnsureCertificate(pki.KeyPair{}, authority, subject, time.Hour, time.Now())
	require.NoError(s.T, err)
	s.Apply(fmt.Sprintf("{apiVersion: v1, kind: Secret, metadata: {name: shop-cert}, type: kubernetes.io/tls, stringData: {tls.crt: %q, tls.key: %q, ca.crt: %q}}",
		pair.Certificate, pair.Key, authority.Certificate))
	return pair
}

func TestAUsersCertificateIsFollowedAndOutlastsABrokenSecret(t *testing.T) {
	inParallel(t)
	s := newSite(t)
	authority, err := pki.EnsureAuthority(pki.KeyPair{}, "company", 24*time.Hour, time.Now())
	require.NoError(t, err)
	// With this name it would log in as the operator, if its authority were trusted for clients.
	subject := pki.Subject{Role: "pgsteady", Hosts: []string{"*." + s.Name + ".svc"}}
	pair := s.issue(authority, subject)
	s.start("instances: 2", "pooler: {instances: 1}", "tls: {secretName: shop-cert}", application)
	uri, lives := s.secretValue("shop-app", "uri"), s.lives()
	awaitServed := func(pair pki.KeyPair) {
		wanted, err := pair.TLS()
		require.NoError(t, err)
		for _, service := range []string{"shop-rw", "shop-ro", "shop-pooler"} {
			s.Await(service+" to serve the user's certificate", func() error {
				shown, err := s.verifyFull(uri, service, s.secretValue("shop-app", "ca.crt"))
				require.NoError(t, err)
				return expect(wanted.Leaf.SerialNumber.String())(shown.SerialNumber.String(), nil)
			})
		}
	}
	awaitServed(pair)

	asOperator := connectionTo(t, "postgresql://pgsteady@shop-rw."+s.Name+".svc/postgres?sslmode=require")
	asOperator.TLSConfig.GetClientCertificate = func(*tls.CertificateRequestInfo) (*tls.Certificate, error) {
		own, err := pair.TLS()
		return &own, err
	}
	require.ErrorContains(t, s.tryAt(asOperator, "SELECT"), "tls: unknown certificate authority")

	pair = s.issue(authority, subject)
	awaitServed(pair)

	s.Merge(&corev1.Secret{}, "shop-cert", "stringData: {tls.key: broken}")
	require.Contains(t, s.AwaitStalled(shop, "InvalidCertificate"), "the last good certificate stays in use")
	require.Equal(t, pair.Certificate, s.secretValue("shop-members", "server.crt"))
	awaitServed(pair)

	if testenv.Long() {
		authority, err = pki.EnsureAuthority(pki.KeyPair{}, "another company", 24*time.Hour, time.Now())
		require.NoError(t, err)
	}
	awaitServed(s.issue(authority, subject))
	s.awaitReady()
	require.Equal(t, lives, s.lives())
}
