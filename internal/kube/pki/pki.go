// Package pki makes and renews the certificate authority of a cluster and the certificates that it
// signs, and checks the certificates that users bring.
package pki

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"fmt"
	"slices"
	"time"
)

// The lifetimes that apply where none is given.
const (
	AuthorityLifetime   = 10 * CertificateLifetime
	CertificateLifetime = 365 * 24 * time.Hour
)

// A node's clock may be behind the operator's.
const clockSkew = time.Hour

// KeyPair is a certificate and its private key, in PEM.
type KeyPair struct {
	Certificate string `json:"certificate"`
	Key         string `json:"key"`
}

// Subject is whom a certificate stands for: a role of PostgreSQL, and the names of a server.
type Subject struct {
	Role  string
	Hosts []string
}

// TLS returns the pair as crypto/tls takes it.
func (k KeyPair) TLS() (tls.Certificate, error) {
	return tls.X509KeyPair([]byte(k.Certificate), []byte(k.Key))
}

// Dates are when a certificate of ours is to be renewed, and when any expires. They are zero for a broken one.
func (k KeyPair) Dates() (renewal, expiry time.Time) {
	if chain := parseAll(k.Certificate); len(chain) > 0 {
		return halfTime(chain[0]), chain[0].NotAfter
	}
	return renewal, expiry
}

func halfTime(certificate *x509.Certificate) time.Time {
	issued := certificate.NotBefore.Add(clockSkew)
	return issued.Add(certificate.NotAfter.Sub(issued) / 2)
}

// isDue is also true for a certificate from before its lifetime was shortened.
func isDue(certificate *x509.Certificate, lifetime time.Duration, now time.Time) bool {
	return !now.Before(halfTime(certificate)) || certificate.NotAfter.Sub(now) > lifetime+time.Minute
}

// EnsureAuthority returns current, its renewal if that is due, or a new authority if it is broken.
//
// A renewal keeps the key and the name. Either certificate thus verifies all that the other does, so
// it does not matter in which order members and clients learn of it.
func EnsureAuthority(current KeyPair, name string, lifetime time.Duration, now time.Time) (KeyPair, error) {
	template := &x509.Certificate{
		Subject:               pkix.Name{Organization: []string{"pgsteady"}, CommonName: name},
		NotBefore:             now.Add(-clockSkew),
		NotAfter:              now.Add(lifetime),
		KeyUsage:              x509.KeyUsageCertSign,
		BasicConstraintsValid: true,
		IsCA:                  true,
		MaxPathLenZero:        true,
	}
	pair, err := current.TLS()
	if err != nil || !maySign(pair.Leaf) {
		return sign(template, nil)
	}
	if !isDue(pair.Leaf, lifetime, now) {
		return current, nil
	}
	template.RawSubject, template.SubjectKeyId = pair.Leaf.RawSubject, pair.Leaf.SubjectKeyId
	renewed, err := x509.CreateCertificate(rand.Reader, template, template, pair.Leaf.PublicKey, pair.PrivateKey)
	if err != nil {
		return KeyPair{}, fmt.Errorf("renewing the certificate authority: %w", err)
	}
	return KeyPair{Certificate: encodeCertificate(renewed), Key: current.Key}, nil
}

func maySign(certificate *x509.Certificate) bool {
	unrestricted := certificate.KeyUsage == 0
	return certificate.IsCA && (unrestricted || certificate.KeyUsage&x509.KeyUsageCertSign != 0)
}

// EnsureCertificate returns current if the authority signed it for this subject and it is not due,
// and else a new one with a new key. It serves both a server and a client.
func EnsureCertificate(current, authority KeyPair, subject Subject, lifetime time.Duration, now time.Time) (KeyPair, error) {
	signer, err := authority.TLS()
	if err != nil {
		return KeyPair{}, fmt.Errorf("reading the certificate authority: %w", err)
	}
	if pair, err := current.TLS(); err == nil && fits(pair.Leaf, signer.Leaf, subject) && !isDue(pair.Leaf, lifetime, now) {
		return current, nil
	}
	return sign(&x509.Certificate{
		Subject:     pkix.Name{CommonName: subject.Role},
		DNSNames:    subject.Hosts,
		NotBefore:   slices.MaxFunc([]time.Time{now.Add(-clockSkew), signer.Leaf.NotBefore}, time.Time.Compare),
		NotAfter:    slices.MinFunc([]time.Time{now.Add(lifetime), signer.Leaf.NotAfter}, time.Time.Compare),
		KeyUsage:    x509.KeyUsageDigitalSignature,
		ExtKeyUsage: []x509.ExtKeyUsage{x509.ExtKeyUsageServerAuth, x509.ExtKeyUsageClientAuth},
	}, &signer)
}

// fits is false for a certificate older than its authority's: Patroni rereads that only with a new one of its own.
func fits(certificate, authority *x509.Certificate, subject Subject) bool {
	return certificate.CheckSignatureFrom(authority) == nil && !certificate.NotBefore.Before(authority.NotBefore) &&
		certificate.Subject.CommonName == subject.Role && slices.Equal(certificate.DNSNames, subject.Hosts)
}

// sign makes a key and its certificate, which is self-signed if there is no signer.
func sign(template *x509.Certificate, signer *tls.Certificate) (KeyPair, error) {
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	if err != nil {
		return KeyPair{}, fmt.Errorf("generating a key: %w", err)
	}
	if signer == nil {
		signer = &tls.Certificate{Leaf: template, PrivateKey: key}
	}
	certificate, err := x509.CreateCertificate(rand.Reader, template, signer.Leaf, key.Public(), signer.PrivateKey)
	if err != nil {
		return KeyPair{}, fmt.Errorf("signing a certificate for %s: %w", template.Subject.CommonName, err)
	}
	encodedKey, err := encodeKey(key)
	return KeyPair{Certificate: encodeCertificate(certificate), Key: encodedKey}, err
}
