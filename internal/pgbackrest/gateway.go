package pgbackrest

import (
	"cmp"
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/subtle"
	"crypto/tls"
	"crypto/x509"
	"encoding/xml"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"net/http/httputil"
	"strings"
	"sync"
	"time"
)

// A gateway stands between pgBackRest and a store, on loopback. pgBackRest before 2.58 speaks no plain
// HTTP, and no version knows every way in which a cloud gives a pod an identity.
type gateway struct {
	address string
	// secret is what pgBackRest has for a key, where the gateway adds the pod's identity.
	secret string
}

// Gateways last as long as the process, since archive_command outlives the client that has set it up.
var gateways = struct {
	sync.Mutex

	byRoute map[Repository]*gateway
}{byRoute: map[Repository]*gateway{}}

func (r Repository) borrowsIdentity() bool {
	return r.Identity == IdentityWebIdentity && (r.Store != StoreGCS || r.Relay != "")
}

// gatewayTo returns nil for a store that pgBackRest reaches by itself.
func gatewayTo(r Repository, relayToken func() string) (*gateway, error) {
	if !r.PlainHTTP && !r.borrowsIdentity() {
		return nil, nil
	}
	r.Path, r.AccessKey, r.SecretKey, r.SessionToken, r.Passphrase = "", "", "", "", ""
	gateways.Lock()
	defer gateways.Unlock()
	if known := gateways.byRoute[r]; known != nil {
		return known, nil
	}
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	if err != nil {
		return nil, err
	}
	certificate, err := x509.CreateCertificate(rand.Reader, &x509.Certificate{}, &x509.Certificate{}, key.Public(), key)
	if err != nil {
		return nil, err
	}
	listener, err := tls.Listen("tcp", "127.0.0.1:0", &tls.Config{Certificates: []tls.Certificate{{Certificate: [][]byte{certificate}, PrivateKey: key}}})
	if err != nil {
		return nil, err
	}
	g := &gateway{address: listener.Addr().String(), secret: rand.Text()}
	server := &http.Server{Handler: g.handler(r, relayToken), ReadHeaderTimeout: time.Minute, ErrorLog: slog.NewLogLogger(slog.DiscardHandler, slog.LevelError)}
	go func() { _ = server.Serve(listener) }()
	gateways.byRoute[r] = g
	return g, nil
}

// transportTo trusts the repository's authority, if it has one.
func transportTo(r Repository) *http.Transport {
	transport := &http.Transport{DisableCompression: true, MaxIdleConnsPerHost: 32, IdleConnTimeout: 15 * time.Second, TLSClientConfig: &tls.Config{}}
	if r.CA != "" {
		transport.TLSClientConfig.RootCAs = x509.NewCertPool()
		transport.TLSClientConfig.RootCAs.AppendCertsFromPEM([]byte(r.CA))
	}
	return transport
}

// proxyTo passes on requests as they are.
func proxyTo(r Repository) *httputil.ReverseProxy {
	return &httputil.ReverseProxy{
		Transport: transportTo(r),
		Rewrite:   func(*httputil.ProxyRequest) {},
		ErrorHandler: func(response http.ResponseWriter, _ *http.Request, err error) {
			refuse(response, http.StatusBadGateway, err)
		},
	}
}

// origin is the scheme and the host of requests for the repository.
func (r Repository) origin() (scheme, host string) {
	scheme = map[bool]string{false: "https", true: "http"}[r.PlainHTTP]
	switch {
	case r.Relay != "":
		return "https", net.JoinHostPort(r.Relay, relayPort)
	case r.Addressing == AddressingHost:
		return scheme, cmp.Or(r.Account, r.Bucket) + "." + r.endpoint()
	}
	return scheme, r.endpoint()
}

func (g *gateway) handler(r Repository, relayToken func() string) http.Handler {
	proxy, authorize := proxyTo(r), identityFor(r)
	if r.Relay != "" {
		authorize = showToken(relayToken)
	}
	return http.HandlerFunc(func(response http.ResponseWriter, request *http.Request) {
		request.URL.Scheme, request.URL.Host = r.origin()
		if authorize != nil {
			if !g.admits(request) {
				refuse(response, http.StatusForbidden, errors.New("the gateway serves only this member's pgBackRest"))
				return
			}
			request.Host = request.URL.Host
			if r.Store == StoreAzure && r.Addressing == AddressingHost { // pgBackRest was told Path.
				request.URL.Path, request.URL.RawPath = strings.TrimPrefix(request.URL.Path, "/"+r.Account), ""
			}
			if err := authorize(request); err != nil {
				refuse(response, http.StatusForbidden, fmt.Errorf("the pod has no identity: %w", err))
				return
			}
		}
		proxy.ServeHTTP(response, request)
	})
}

// admits keeps the pod's other containers from using the identity.
func (g *gateway) admits(request *http.Request) bool {
	_, credential, _ := strings.Cut(request.Header.Get("Authorization"), "Credential=")
	accessKey, _, _ := strings.Cut(credential, "/")
	token := strings.TrimPrefix(request.Header.Get("Authorization"), "Bearer ")
	return subtle.ConstantTimeCompare([]byte(cmp.Or(accessKey, request.URL.Query().Get("sig"), token)), []byte(g.secret)) == 1
}

// refuse answers as a store would.
func refuse(response http.ResponseWriter, status int, cause error) {
	response.WriteHeader(status)
	type Error struct{ Code, Message string }
	_ = xml.NewEncoder(response).Encode(Error{"Gateway", cause.Error()})
}
