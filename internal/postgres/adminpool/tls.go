package adminpool

import (
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"strings"
)

// tlsAttempts returns what to try, in order; nil is a connection without TLS. It follows
// https://www.postgresql.org/docs/current/libpq-ssl.html#LIBPQ-SSL-PROTECTION.
func (c Config) tlsAttempts() ([]*tls.Config, error) {
	if c.SSLMode == "disable" || strings.HasPrefix(c.Host, "/") {
		return []*tls.Config{nil}, nil
	}
	config, err := c.tlsConfig()
	if err != nil {
		return nil, err
	}
	switch c.SSLMode {
	case "allow":
		return []*tls.Config{nil, config}, nil
	case "prefer":
		return []*tls.Config{config, nil}, nil
	case "require", "verify-ca", "verify-full":
		return []*tls.Config{config}, nil
	}
	return nil, fmt.Errorf("sslmode %q is none of disable, allow, prefer, require, verify-ca and verify-full", c.SSLMode)
}

func (c Config) verifiesServer() bool {
	return c.SSLMode == "verify-full" || c.SSLMode == "verify-ca" || c.SSLMode == "require" && c.CA != ""
}

func (c Config) tlsConfig() (*tls.Config, error) {
	config := &tls.Config{MinVersion: tls.VersionTLS12, ServerName: c.ServerName}
	if c.CA != "" {
		config.RootCAs = x509.NewCertPool()
		if !config.RootCAs.AppendCertsFromPEM([]byte(c.CA)) {
			return nil, errors.New("the CA holds no PEM certificate")
		}
	} else if c.SSLMode == "verify-ca" {
		return nil, errors.New("sslmode verify-ca needs a CA")
	}
	if c.ClientCertificate != "" || c.ClientKey != "" {
		pair, err := tls.X509KeyPair([]byte(c.ClientCertificate), []byte(c.ClientKey))
		if err != nil {
			return nil, fmt.Errorf("read the client certificate: %w", err)
		}
		config.Certificates = []tls.Certificate{pair}
	}
	if c.SSLMode != "verify-full" {
		// Go checks the chain and the name together or not at all; these modes never check the name.
		config.InsecureSkipVerify = true
		if config.RootCAs != nil {
			config.VerifyConnection = verifyChain(config.RootCAs)
		}
	}
	return config, nil
}

func verifyChain(roots *x509.CertPool) func(tls.ConnectionState) error {
	return func(state tls.ConnectionState) error {
		options := x509.VerifyOptions{Roots: roots, Intermediates: x509.NewCertPool()}
		for _, certificate := range state.PeerCertificates[1:] {
			options.Intermediates.AddCert(certificate)
		}
		if _, err := state.PeerCertificates[0].Verify(options); err != nil {
			return fmt.Errorf("verify the server's certificate: %w", err)
		}
		return nil
	}
}
