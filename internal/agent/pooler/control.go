package pooler

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"strconv"
	"sync"
	"time"

	"github.com/pgsteady/pgsteady/internal/agent/inpod"
)

// Members and poolers can be of different releases: this file is a protocol, and only grows.

const (
	controlPort = "8008"
	memberRole  = "pgsteady_replication"
	dialTimeout = time.Second
)

// Request is what a member asks of a pooler.
type Request string

// The requests, but for Pause and AwaitVersion.
const (
	// Resume ends a pause early, when the primary stays after all.
	Resume Request = "/resume"
	// Release makes a pooler connect anew, once its Service has changed.
	Release Request = "/release"
)

// Pause holds clients back until another primary serves than this Incarnation, or until the Deadline.
func Pause(incarnation string) Request { return Request("/pause?from=" + url.QueryEscape(incarnation)) }

// AwaitVersion is answered once the pooler's Service leads to servers of this major version.
func AwaitVersion(major int) Request { return Request("/await?version=" + strconv.Itoa(major)) }

func (a *agent) serveControl(ctx context.Context) error {
	mux := http.NewServeMux()
	mux.HandleFunc("POST /pause", func(_ http.ResponseWriter, request *http.Request) {
		a.pause(request.Context(), request.FormValue("from"))
	})
	mux.HandleFunc("POST /await", func(_ http.ResponseWriter, request *http.Request) {
		a.awaitServer(request.Context(), func(s server) bool { return strconv.Itoa(s.major) == request.FormValue("version") })
	})
	mux.HandleFunc("POST /resume", func(http.ResponseWriter, *http.Request) { a.resume() })
	mux.Handle("POST /release", inpod.Probe(release))
	return inpod.Serve(ctx, ":"+controlPort, &tls.Config{GetConfigForClient: admitMembers}, mux)
}

func admitMembers(*tls.ClientHelloInfo) (*tls.Config, error) {
	own, authority, err := inpod.Identity()
	return &tls.Config{
		Certificates: []tls.Certificate{own}, ClientCAs: authority, ClientAuth: tls.RequireAndVerifyClientCert,
		VerifyConnection: func(state tls.ConnectionState) error {
			if state.PeerCertificates[0].Subject.CommonName != memberRole {
				return errors.New("only a member may ask")
			}
			return nil
		},
	}, err
}

// Caller is a member that talks to the poolers of its cluster.
type Caller struct {
	Cluster   string
	Own       tls.Certificate
	Authority *x509.CertPool
	// Dial is optional.
	Dial func(ctx context.Context, network, address string) (net.Conn, error)
}

// Ask asks all pods at once, and returns within a few seconds, whatever they do.
func (c Caller) Ask(ctx context.Context, request Request, addresses []string) error {
	transport := &http.Transport{
		DialContext: c.Dial, DisableKeepAlives: true,
		TLSClientConfig: &tls.Config{Certificates: []tls.Certificate{c.Own}, RootCAs: c.Authority, ServerName: c.Cluster + "-pooler"},
	}
	if c.Dial == nil {
		transport.DialContext = (&net.Dialer{Timeout: dialTimeout}).DialContext
	}
	caller, failures := &http.Client{Transport: transport, Timeout: transactionTimeout + 2*dialTimeout}, make([]error, len(addresses))
	var calls sync.WaitGroup
	for at, address := range addresses {
		calls.Go(func() {
			failures[at] = post(ctx, caller, "https://"+net.JoinHostPort(address, controlPort)+string(request))
		})
	}
	calls.Wait()
	return errors.Join(failures...)
}

func post(ctx context.Context, caller *http.Client, address string) error {
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, address, http.NoBody)
	if err != nil {
		return err
	}
	response, err := caller.Do(request)
	if err != nil {
		return err
	}
	defer func() { _ = response.Body.Close() }()
	if response.StatusCode != http.StatusOK {
		return fmt.Errorf("%s: %s", address, response.Status)
	}
	return nil
}
