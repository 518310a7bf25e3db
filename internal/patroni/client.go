package patroni

import (
	"bytes"
	"context"
	"crypto/tls"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"time"
)

// See https://patroni.readthedocs.io/en/latest/rest_api.html.

const (
	readTimeout = 4 * time.Second
	// A restart includes a checkpoint and a recovery, which can take long.
	changeTimeout = 30 * time.Minute
)

// Client calls the REST API of the Patroni in the same pod.
type Client struct {
	url  string
	http *http.Client
}

// NewClient takes a URL on loopback, and so does not verify the server. certificate returns the
// client certificate, which Patroni requires for calls that change something.
func NewClient(url string, certificate func() (tls.Certificate, error)) *Client {
	config := &tls.Config{InsecureSkipVerify: true}
	if certificate != nil {
		config.GetClientCertificate = func(*tls.CertificateRequestInfo) (*tls.Certificate, error) {
			own, err := certificate()
			return &own, err
		}
	}
	return &Client{url, &http.Client{Transport: &http.Transport{TLSClientConfig: config}}}
}

// Status returns what the member says of itself.
func (c *Client) Status(ctx context.Context) (status Status, err error) {
	// The code only says whether PostgreSQL runs, and the body says that too.
	_, body, err := c.call(ctx, readTimeout, http.MethodGet, "/patroni", nil)
	if err == nil {
		err = json.Unmarshal(body, &status)
	}
	return status, err
}

// Live fails if Patroni's loop is overdue.
func (c *Client) Live(ctx context.Context) error {
	code, _, err := c.call(ctx, readTimeout, http.MethodGet, "/liveness", nil)
	if err == nil && code != http.StatusOK {
		return errors.New("the loop of Patroni has stopped")
	}
	return err
}

// Metrics returns Patroni's metrics in Prometheus' text format.
func (c *Client) Metrics(ctx context.Context) ([]byte, error) {
	_, body, err := c.call(ctx, readTimeout, http.MethodGet, "/metrics", nil)
	return body, err
}

// Restart restarts PostgreSQL, if a parameter waits for that.
func (c *Client) Restart(ctx context.Context) error {
	return c.change(ctx, "/restart", []byte(`{"restart_pending": true}`))
}

// RestartReplica restarts PostgreSQL, unless it has become the primary.
func (c *Client) RestartReplica(ctx context.Context) error {
	return c.change(ctx, "/restart", []byte(`{"role": "replica"}`))
}

// Switchover hands the primary's role from the leader to the candidate.
func (c *Client) Switchover(ctx context.Context, leader, candidate string) error {
	body, err := json.Marshal(map[string]string{"leader": leader, "candidate": candidate})
	if err != nil {
		return err
	}
	return c.change(ctx, "/switchover", body)
}

func (c *Client) change(ctx context.Context, path string, body []byte) error {
	code, answer, err := c.call(ctx, changeTimeout, http.MethodPost, path, body)
	if err == nil && code != http.StatusOK {
		return fmt.Errorf("Patroni refused %s: %s", path, answer) //nolint:staticcheck // A name.
	}
	return err
}

func (c *Client) call(ctx context.Context, timeout time.Duration, method, path string, body []byte) (code int, answer []byte, err error) {
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	request, err := http.NewRequestWithContext(ctx, method, c.url+path, bytes.NewReader(body))
	if err != nil {
		return 0, nil, err
	}
	response, err := c.http.Do(request)
	if err != nil {
		return 0, nil, err
	}
	defer func() { _ = response.Body.Close() }()
	answer, err = io.ReadAll(response.Body)
	return response.StatusCode, answer, err
}
