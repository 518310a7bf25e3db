package pgbackrest

import (
	"bytes"
	"context"
	"crypto/md5" //nolint:gosec // A bucket with object lock takes no write without this checksum.
	"crypto/sha256"
	"crypto/tls"
	"encoding/base64"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
)

// put writes a small file at the top of the repository. pgBackRest 2.60 has no command for that.
func (c *Client) put(ctx context.Context, name string, content []byte) (err error) {
	for range 3 {
		if err = c.putOnce(ctx, name, content); !errors.Is(err, ErrUnreachable) || ctx.Err() != nil {
			break
		}
	}
	return err
}

func (c *Client) putOnce(ctx context.Context, name string, content []byte) error {
	ctx, cancel := context.WithTimeout(ctx, c.options.Timeout)
	defer cancel()
	request, err := c.repository.upload(ctx, name, content)
	if err != nil {
		return err
	}
	if err := c.authorizeWrite(request); err != nil {
		return fmt.Errorf("%w: %s", ErrKeysRefused, c.summarize(err.Error()))
	}
	transport := transportTo(c.repository)
	defer transport.CloseIdleConnections()
	response, err := transport.RoundTrip(request)
	if _, isUntrusted := errors.AsType[*tls.CertificateVerificationError](err); isUntrusted {
		return fmt.Errorf("%w: %w", ErrCertificate, err)
	} else if err != nil {
		return fmt.Errorf("%w: %w", ErrUnreachable, err)
	}
	defer func() { _ = response.Body.Close() }()
	if response.StatusCode == http.StatusOK || response.StatusCode == http.StatusCreated {
		return nil
	}
	answer, _ := io.ReadAll(io.LimitReader(response.Body, 4<<10))
	return c.explain("put", fmt.Sprintf("HTTP request failed with %d: %s", response.StatusCode, answer))
}

// upload is the request that writes a file in one piece.
func (r Repository) upload(ctx context.Context, name string, content []byte) (*http.Request, error) {
	method, target := http.MethodPut, r.urlOf(r.keyPrefix()+name, nil)
	if r.Store == StoreGCS {
		method, target = http.MethodPost, r.urlOf("", url.Values{"uploadType": {"media"}, "name": {r.keyPrefix() + name}})
		target.Path, target.RawPath = "/upload"+target.Path, ""
	}
	request, err := http.NewRequestWithContext(ctx, method, target.String(), bytes.NewReader(content))
	if err != nil {
		return nil, err
	}
	switch r.Store {
	case StoreS3:
		checksum := md5.Sum(content) //nolint:gosec // See the import.
		request.Header.Set("Content-Md5", base64.StdEncoding.EncodeToString(checksum[:]))
		request.Header.Set(payloadHash, fmt.Sprintf("%x", sha256.Sum256(content)))
	case StoreAzure:
		request.Header.Set(blobType, "BlockBlob")
	}
	return request, nil
}
