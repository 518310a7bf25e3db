// Package pki makes the certificate authority of a cluster, and the certificates that it signs.
package pki

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"fmt"
	"slices"
	"time"
)

const (
	lifetime = 10 * 365 * 24 * time.Hour
	// A node's clock may be behind the operator's.
	clockSkew = time.Hour
)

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

// EnsureAuthority returns current if it is a working authority, and else a new one.
func EnsureAuthority(current KeyPair, name string, now time.Time) (KeyPair, error) {
	if pair, err := current.TLS(); err == nil && maySign(pair.Leaf) && now.Before(pair.Leaf.NotAfter) {
		return current, nil
	}
	return sign(&x509.Certificate{
		Subject:               pkix.Name{Organization: []string{"pgsteady"}, CommonName: name},
		NotBefore:             now.Add(-clockSkew),
		NotAfter:              now.Add(lifetime),
		KeyUsage:              x509.KeyUsageCertSign,
		BasicConstraintsValid: true,
		IsCA:                  true,
		MaxPathLenZero:        true,
	}, nil)
}

func maySign(certificate *x509.Certificate) bool {
	unrestricted := certificate.KeyUsage == 0
	return certificate.IsCA && (unrestricted || certificate.KeyUsage&x509.KeyUsageCertSign != 0)
}

// EnsureCertificate returns current if the authority signed it for this subject, and else a new one.
// It serves both a server and a client.
func EnsureCertificate(current, authority KeyPair, subject Subject, now time.Time) (KeyPair, error) {
	signer, err := authority.TLS()
	if err != nil {
		return KeyPair{}, fmt.Errorf("reading the certificate authority: %w", err)
	}
	if pair, err := current.TLS(); err == nil && pair.Leaf.CheckSignatureFrom(signer.Leaf) == nil && now.Before(pair.Leaf.NotAfter) &&
		pair.Leaf.Subject.CommonName == subject.Role && slices.Equal(pair.Leaf.DNSNames, subject.Hosts) {
		return current, nil
	}
	return sign(&x509.Certificate{
		Subject:     pkix.Name{CommonName: subject.Role},
		DNSNames:    subject.Hosts,
		NotBefore:   now.Add(-clockSkew),
		NotAfter:    signer.Leaf.NotAfter,
		KeyUsage:    x509.KeyUsageDigitalSignature,
		ExtKeyUsage: []x509.ExtKeyUsage{x509.ExtKeyUsageServerAuth, x509.ExtKeyUsageClientAuth},
	}, &signer)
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
	encodedKey, err := x509.MarshalPKCS8PrivateKey(key)
	if err != nil {
		return KeyPair{}, fmt.Errorf("encoding a key: %w", err)
	}
	return KeyPair{
		Certificate: string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: certificate})),
		Key:         string(pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: encodedKey})),
	}, nil
}
