package pki

import (
	"crypto"
	"crypto/x509"
	"encoding/pem"
	"fmt"
)

func encodeCertificate(der []byte) string {
	return string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: der}))
}

func encodeKey(key crypto.PrivateKey) (string, error) {
	der, err := x509.MarshalPKCS8PrivateKey(key)
	if err != nil {
		return "", fmt.Errorf("encoding a key: %w", err)
	}
	return string(pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: der})), nil
}

// parseAll skips whatever is no certificate.
func parseAll(text string) (certificates []*x509.Certificate) {
	for block, rest := pem.Decode([]byte(text)); block != nil; block, rest = pem.Decode(rest) {
		if certificate, err := x509.ParseCertificate(block.Bytes); err == nil {
			certificates = append(certificates, certificate)
		}
	}
	return certificates
}

// Split returns each certificate of a bundle by itself.
func Split(bundle string) (certificates []string) {
	for _, certificate := range parseAll(bundle) {
		certificates = append(certificates, encodeCertificate(certificate.Raw))
	}
	return certificates
}

// VerifyMode is the strictest sslmode with which a client accepts a certificate for a host. No certificate stands for one of ours.
func VerifyMode(certificate, host string) string {
	if chain := parseAll(certificate); len(chain) > 0 && chain[0].VerifyHostname(host) != nil {
		return "verify-ca"
	}
	return "verify-full"
}
