package pki

import (
	"bytes"
	"crypto/rsa"
	"crypto/x509"
	"errors"
	"fmt"
	"time"
)

// OpenSSL refuses less, and PostgreSQL would then not start.
const leastRSABits = 2048

// Accept checks a certificate that a user brings, as libpq would. It returns the pair with its whole
// chain, and the root that members and clients must trust for it. authorities may be empty.
func Accept(given KeyPair, authorities string, now time.Time) (pair KeyPair, root string, err error) {
	parsed, err := given.TLS()
	if err != nil {
		return KeyPair{}, "", fmt.Errorf("tls.crt and tls.key are no pair: %w", err)
	}
	chain, err := chainOf(parsed.Leaf, parseAll(given.Certificate+"\n"+authorities), now)
	if err != nil {
		return KeyPair{}, "", err
	}
	for _, certificate := range chain {
		if key, isRSA := certificate.PublicKey.(*rsa.PublicKey); isRSA && key.N.BitLen() < leastRSABits {
			return KeyPair{}, "", fmt.Errorf("the key of %q has fewer than %d bits", certificate.Subject, leastRSABits)
		}
	}
	for _, certificate := range chain[:max(1, len(chain)-1)] {
		pair.Certificate += encodeCertificate(certificate.Raw)
	}
	pair.Key, err = encodeKey(parsed.PrivateKey)
	return pair, encodeCertificate(chain[len(chain)-1].Raw), err
}

// chainOf ends in a self-signed certificate, as libpq trusts no other.
func chainOf(leaf *x509.Certificate, known []*x509.Certificate, now time.Time) ([]*x509.Certificate, error) {
	options := x509.VerifyOptions{Roots: x509.NewCertPool(), Intermediates: x509.NewCertPool(), CurrentTime: now}
	for _, certificate := range known {
		if bytes.Equal(certificate.RawIssuer, certificate.RawSubject) {
			options.Roots.AddCert(certificate)
		} else {
			options.Intermediates.AddCert(certificate)
		}
	}
	chains, err := leaf.Verify(options)
	if _, unknown := errors.AsType[x509.UnknownAuthorityError](err); unknown {
		options.Roots = nil // Those of the system.
		if chains, err = leaf.Verify(options); err != nil {
			return nil, errors.New("tls.crt leads to no root certificate; put that, and any in between, into ca.crt")
		}
	}
	// Go's own words have the current time, and would change the status in every pass.
	if invalid, ok := errors.AsType[x509.CertificateInvalidError](err); ok && invalid.Reason == x509.Expired {
		return nil, fmt.Errorf("the certificate %q is valid only from %s to %s", invalid.Cert.Subject,
			invalid.Cert.NotBefore.Format(time.RFC3339), invalid.Cert.NotAfter.Format(time.RFC3339))
	}
	if err != nil {
		return nil, fmt.Errorf("tls.crt cannot serve: %w", err)
	}
	return chains[0], nil
}
