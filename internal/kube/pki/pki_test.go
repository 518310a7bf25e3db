package pki

import (
	"crypto/x509"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

var (
	now    = time.Date(2030, 1, 1, 0, 0, 0, 0, time.UTC)
	member = Subject{Role: "pgsteady_replication", Hosts: []string{"shop-rw.data.svc", "*.shop-members.data.svc"}}
)

func newAuthority(t *testing.T) KeyPair {
	t.Helper()
	authority, err := EnsureAuthority(KeyPair{}, "shop", AuthorityLifetime, now)
	if err != nil {
		t.Fatal(err)
	}
	return authority
}

func issue(t *testing.T, current, authority KeyPair, subject Subject) KeyPair {
	t.Helper()
	pair, err := EnsureCertificate(current, authority, subject, CertificateLifetime, now)
	if err != nil {
		t.Fatal(err)
	}
	return pair
}

func leafOf(t *testing.T, pair KeyPair) *x509.Certificate {
	t.Helper()
	parsed, err := pair.TLS()
	if err != nil {
		t.Fatal(err)
	}
	return parsed.Leaf
}

func verify(t *testing.T, pair, authority KeyPair, options x509.VerifyOptions) error {
	t.Helper()
	options.Roots = x509.NewCertPool()
	options.Roots.AddCert(leafOf(t, authority))
	_, err := leafOf(t, pair).Verify(options)
	return err
}

func TestACertificateServesAServerAndAClient(t *testing.T) {
	authority := newAuthority(t)
	pair := issue(t, KeyPair{}, authority, member)
	for name, options := range map[string]x509.VerifyOptions{
		"the Service":       {CurrentTime: now, DNSName: "shop-rw.data.svc"},
		"one member":        {CurrentTime: now, DNSName: "shop-0.shop-members.data.svc"},
		"a client":          {CurrentTime: now, KeyUsages: []x509.ExtKeyUsage{x509.ExtKeyUsageClientAuth}},
		"a clock that lags": {CurrentTime: now.Add(-30 * time.Minute)},
		"eleven months on":  {CurrentTime: now.AddDate(0, 11, 0)},
	} {
		if err := verify(t, pair, authority, options); err != nil {
			t.Errorf("%s: %v", name, err)
		}
	}
	if role := leafOf(t, pair).Subject.CommonName; role != member.Role {
		t.Errorf("it logs in as %q", role)
	}
}

func TestACertificateIsWorthNothingElsewhere(t *testing.T) {
	authority := newAuthority(t)
	pair := issue(t, KeyPair{}, authority, member)
	if verify(t, pair, newAuthority(t), x509.VerifyOptions{CurrentTime: now}) == nil {
		t.Error("another cluster of the same name trusts it")
	}
	if verify(t, pair, authority, x509.VerifyOptions{CurrentTime: now, DNSName: "bank-rw.data.svc"}) == nil {
		t.Error("it stands for another host")
	}
	if leafOf(t, pair).IsCA {
		t.Error("a member could sign certificates")
	}
}

func TestWorkingPairsAreKept(t *testing.T) {
	authority := newAuthority(t)
	pair := issue(t, KeyPair{}, authority, member)
	later := now.AddDate(0, 5, 0)
	if got, err := EnsureAuthority(authority, "shop", AuthorityLifetime, later); err != nil || got != authority {
		t.Errorf("the authority was replaced: %v", err)
	}
	if got, err := EnsureCertificate(pair, authority, member, CertificateLifetime, later); err != nil || got != pair {
		t.Errorf("the certificate was replaced: %v", err)
	}
}

func TestABrokenAuthorityIsReplacedByOneThatSettles(t *testing.T) {
	good := newAuthority(t)
	expired, err := EnsureAuthority(KeyPair{}, "shop", AuthorityLifetime, now.AddDate(-11, 0, 0))
	if err != nil {
		t.Fatal(err)
	}
	mayNotSign, err := sign(&x509.Certificate{
		NotAfter: now.AddDate(1, 0, 0), BasicConstraintsValid: true, IsCA: true, KeyUsage: x509.KeyUsageDigitalSignature,
	}, nil)
	if err != nil {
		t.Fatal(err)
	}
	for name, broken := range map[string]KeyPair{
		"no PEM":       {Certificate: "edited", Key: "edited"},
		"no key":       {Certificate: good.Certificate},
		"another key":  {Certificate: good.Certificate, Key: newAuthority(t).Key},
		"no authority": issue(t, KeyPair{}, good, member),
		"expired":      expired,
		"may not sign": mayNotSign,
	} {
		t.Run(name, func(t *testing.T) {
			authority, err := EnsureAuthority(broken, "shop", AuthorityLifetime, now)
			if err != nil || authority == broken {
				t.Fatalf("it was not replaced: %v", err)
			}
			if pair := issue(t, KeyPair{}, authority, member); issue(t, pair, authority, member) != pair {
				t.Error("every pass would issue a new certificate")
			}
		})
	}
}

func TestACertificateThatNoLongerFitsIsReplaced(t *testing.T) {
	authority := newAuthority(t)
	for name, stale := range map[string]KeyPair{
		"no PEM":            {Certificate: "edited", Key: "edited"},
		"another authority": issue(t, KeyPair{}, newAuthority(t), member),
		"another role":      issue(t, KeyPair{}, authority, Subject{Role: "postgres", Hosts: member.Hosts}),
		"fewer hosts":       issue(t, KeyPair{}, authority, Subject{Role: member.Role, Hosts: member.Hosts[:1]}),
	} {
		t.Run(name, func(t *testing.T) {
			pair := issue(t, stale, authority, member)
			err := verify(t, pair, authority, x509.VerifyOptions{CurrentTime: now, DNSName: "shop-0.shop-members.data.svc"})
			if role := leafOf(t, pair).Subject.CommonName; err != nil || role != member.Role {
				t.Errorf("got the role %q and the error %v", role, err)
			}
		})
	}
}

func TestNoCertificateWithoutAnAuthority(t *testing.T) {
	if _, err := EnsureCertificate(KeyPair{}, KeyPair{}, member, CertificateLifetime, now); err == nil {
		t.Error("got no error")
	}
}

func TestRenewalsLeaveNoMomentAtWhichAnOldAuthorityFails(t *testing.T) {
	first := newAuthority(t)
	authority, pair := first, issue(t, KeyPair{}, first, member)
	_, firstExpiry := first.Dates()
	authorities, keys := map[string]bool{}, map[string]bool{}
	for at := now; at.Before(firstExpiry); at = at.AddDate(0, 1, 0) {
		before := pair
		var err error
		authority, err = EnsureAuthority(authority, "shop", AuthorityLifetime, at)
		require.NoError(t, err)
		pair, err = EnsureCertificate(pair, authority, member, CertificateLifetime, at)
		require.NoError(t, err)
		require.True(t, authorities[authority.Certificate] || at.Equal(now) || pair != before, "Patroni reads a new authority only with a new certificate")
		authorities[authority.Certificate], keys[pair.Key] = true, true

		require.NoError(t, verify(t, pair, first, x509.VerifyOptions{CurrentTime: at}), "a client with the first ca.crt")
		require.NoError(t, verify(t, before, authority, x509.VerifyOptions{CurrentTime: at}), "a member with its last certificate")
		require.NoError(t, verify(t, pair, authority, x509.VerifyOptions{CurrentTime: at.AddDate(0, 5, 0)}), "an operator that is down for months")
	}
	require.Len(t, authorities, 2)
	require.Greater(t, len(keys), 15)
}

func TestAShorterLifetimeTakesEffectAtOnceAndSettles(t *testing.T) {
	authority := newAuthority(t)
	pair, err := EnsureCertificate(issue(t, KeyPair{}, authority, member), authority, member, time.Hour, now)
	require.NoError(t, err)
	renewal, expiry := pair.Dates()
	require.Equal(t, []time.Time{now.Add(30 * time.Minute), now.Add(time.Hour)}, []time.Time{renewal, expiry})
	again, err := EnsureCertificate(pair, authority, member, time.Hour, now.Add(-time.Second))
	require.NoError(t, err)
	require.Equal(t, pair, again)
}
