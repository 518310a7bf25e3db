package pki

import (
	"crypto/rand"
	"crypto/rsa"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

func signed(t *testing.T, name string, isCA bool, by *KeyPair, edits ...func(*x509.Certificate)) KeyPair {
	t.Helper()
	template := &x509.Certificate{
		Subject: pkix.Name{CommonName: name}, NotBefore: now.Add(-time.Hour), NotAfter: now.Add(time.Hour), BasicConstraintsValid: true, IsCA: isCA,
	}
	for _, edit := range edits {
		edit(template)
	}
	var signer *tls.Certificate
	if by != nil {
		parsed, err := by.TLS()
		require.NoError(t, err)
		signer = &parsed
	}
	pair, err := sign(template, signer)
	require.NoError(t, err)
	return pair
}

func TestAUsersCertificateIsServedWithItsWholeChain(t *testing.T) {
	root := signed(t, "root", true, nil)
	between := signed(t, "between", true, &root)
	leaf, alone := signed(t, "leaf", false, &between), signed(t, "alone", false, nil)
	whole := KeyPair{leaf.Certificate + between.Certificate, leaf.Key}
	for name, c := range map[string]struct {
		given, served     KeyPair
		authorities, root string
	}{
		"as cert-manager writes it": {whole, whole, root.Certificate, root.Certificate},
		"the chain in ca.crt":       {leaf, whole, alone.Certificate + between.Certificate + root.Certificate, root.Certificate},
		"the root in tls.crt":       {KeyPair{whole.Certificate + root.Certificate, leaf.Key}, whole, "", root.Certificate},
		"self-signed":               {alone, alone, "", alone.Certificate},
	} {
		served, trusted, err := Accept(c.given, c.authorities, now)
		require.NoError(t, err, name)
		require.Equal(t, c.served, served, name)
		require.Equal(t, c.root, trusted, name)
	}
}

func TestACertificateThatMembersCouldNotUseIsRefused(t *testing.T) {
	root := signed(t, "root", true, nil)
	between := signed(t, "between", true, &root)
	leaf := signed(t, "leaf", false, &root)
	weakKey, err := rsa.GenerateKey(rand.Reader, 1024)
	require.NoError(t, err)
	weak, err := x509.CreateCertificate(rand.Reader, &x509.Certificate{NotAfter: now}, &x509.Certificate{}, weakKey.Public(), weakKey)
	require.NoError(t, err)
	weakText, err := encodeKey(weakKey)
	require.NoError(t, err)
	for _, c := range []struct {
		given              KeyPair
		authorities, cause string
	}{
		{KeyPair{}, root.Certificate, "no pair"},
		{KeyPair{leaf.Certificate, root.Key}, root.Certificate, "no pair"},
		{leaf, "", "no root certificate"},
		{leaf, signed(t, "root", true, nil).Certificate, "no root certificate"},
		{signed(t, "leaf", false, &between), between.Certificate, "no root certificate"},
		{signed(t, "old", false, &root, func(c *x509.Certificate) { c.NotAfter = now.Add(-time.Minute) }), root.Certificate, "to 2029-12-31T23:59:00Z"},
		{signed(t, "client", false, &root, func(c *x509.Certificate) { c.ExtKeyUsage = []x509.ExtKeyUsage{x509.ExtKeyUsageClientAuth} }), root.Certificate, "cannot serve"},
		{KeyPair{encodeCertificate(weak), weakText}, "", "fewer than 2048 bits"},
	} {
		_, _, err := Accept(c.given, c.authorities, now)
		require.ErrorContains(t, err, c.cause)
	}
}
