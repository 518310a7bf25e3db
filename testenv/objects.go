package testenv

import (
	"bytes"
	"cmp"
	"context"
	"crypto/hmac"
	"crypto/sha256"
	"crypto/tls"
	"crypto/x509"
	"encoding/xml"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httputil"
	"net/url"
	"path/filepath"
	"slices"
	"strings"
	"time"
)

type storedObject struct{ Key, ETag, LastModified string }

// Objects returns the sorted keys of all that is under a path.
func (s *ObjectStore) Objects(ctx context.Context, path string) ([]string, error) {
	objects, err := s.list(ctx, path)
	var keys []string
	for _, object := range objects {
		keys = append(keys, object.Key)
	}
	return keys, err
}

// Fingerprint changes when anything under a path is added, deleted or written, even with the same content.
func (s *ObjectStore) Fingerprint(ctx context.Context, path string) (string, error) {
	objects, err := s.list(ctx, path)
	return fmt.Sprintf("%d objects, %s", len(objects), digest(fmt.Append(nil, objects))), err
}

// Delete removes the object with a key that Objects returned.
func (s *ObjectStore) Delete(ctx context.Context, key string) error {
	_, err := s.request(ctx, http.MethodDelete, "/"+key, nil)
	return err
}

// Damage changes a byte in the middle of each object under a path whose name starts like this.
func (s *ObjectStore) Damage(ctx context.Context, path, name string) error {
	keys, err := s.Objects(ctx, path)
	keys = slices.DeleteFunc(keys, func(key string) bool { return !strings.HasPrefix(filepath.Base(key), name) })
	if len(keys) == 0 {
		return cmp.Or(err, fmt.Errorf("nothing under %s is called %s", path, name))
	}
	for _, key := range keys {
		content, err := s.request(ctx, http.MethodGet, "/"+key, nil)
		if err != nil {
			return err
		}
		content[len(content)/2] ^= 0xff
		if _, err := s.request(ctx, http.MethodPut, "/"+key, nil, content...); err != nil {
			return err
		}
	}
	return nil
}

// Proxy passes requests on to the store, with the host that they were signed for.
func (s *ObjectStore) Proxy() http.Handler {
	return &httputil.ReverseProxy{
		Transport: s.transport(),
		Rewrite:   func(r *httputil.ProxyRequest) { r.Out.URL.Scheme, r.Out.URL.Host = "https", s.Endpoint },
		ErrorLog:  log.New(io.Discard, "", 0),
	}
}

func (s *ObjectStore) transport() *http.Transport {
	trusted := x509.NewCertPool()
	trusted.AppendCertsFromPEM([]byte(s.CA))
	return &http.Transport{DialContext: s.dial, TLSClientConfig: &tls.Config{RootCAs: trusted}, DisableCompression: true, MaxIdleConnsPerHost: 16}
}

func (s *ObjectStore) list(ctx context.Context, path string) (objects []storedObject, err error) {
	query := url.Values{"list-type": {"2"}, "prefix": {strings.TrimPrefix(strings.Trim(path, "/")+"/", "/")}}
	for {
		var page struct {
			Contents              []storedObject
			NextContinuationToken string
		}
		body, err := s.request(ctx, http.MethodGet, "", query)
		if err == nil {
			err = xml.Unmarshal(body, &page)
		}
		if objects = append(objects, page.Contents...); err != nil || page.NextContinuationToken == "" {
			return objects, err
		}
		query.Set("continuation-token", page.NextContinuationToken)
	}
}

func (s *ObjectStore) ensureBucket(ctx context.Context) error {
	if _, err := s.request(ctx, http.MethodHead, "", nil); err == nil {
		return nil
	}
	_, err := s.request(ctx, http.MethodPut, "", nil)
	return err
}

// request takes a path that is empty for the bucket itself.
func (s *ObjectStore) request(ctx context.Context, method, path string, query url.Values, content ...byte) ([]byte, error) {
	escape := strings.NewReplacer("+", "%20", "%2F", "/").Replace
	address := "https://" + s.Endpoint + "/" + s.Bucket + escape(url.QueryEscape(path)) + "?" + strings.ReplaceAll(query.Encode(), "+", "%20")
	request, err := http.NewRequestWithContext(ctx, method, address, bytes.NewReader(content))
	if err != nil {
		return nil, err
	}
	s.sign(request, digest(content))
	transport := s.transport()
	transport.DisableKeepAlives = true
	response, err := transport.RoundTrip(request)
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	if err == nil && response.StatusCode >= http.StatusMultipleChoices {
		err = fmt.Errorf("%s %s: %s: %s", method, address, response.Status, body)
	}
	return body, err
}

// sign adds AWS's signature, version 4.
func (s *ObjectStore) sign(request *http.Request, content string) {
	const algorithm, signed = "AWS4-HMAC-SHA256", "host;x-amz-content-sha256;x-amz-date"
	now := time.Now().UTC().Format("20060102T150405Z")
	scope := now[:8] + "/" + s.Region + "/s3/aws4_request"
	canonical := strings.Join([]string{
		request.Method, request.URL.EscapedPath(), request.URL.RawQuery,
		"host:" + s.Endpoint, "x-amz-content-sha256:" + content, "x-amz-date:" + now, "", signed, content,
	}, "\n")
	key := []byte("AWS4" + s.SecretKey)
	for _, part := range append(strings.Split(scope, "/"), algorithm+"\n"+now+"\n"+scope+"\n"+digest([]byte(canonical))) {
		mac := hmac.New(sha256.New, key)
		mac.Write([]byte(part))
		key = mac.Sum(nil)
	}
	request.Header.Set("X-Amz-Date", now)
	request.Header.Set("X-Amz-Content-Sha256", content)
	request.Header.Set("Authorization", fmt.Sprintf("%s Credential=%s/%s, SignedHeaders=%s, Signature=%x", algorithm, s.AccessKey, scope, signed, key))
}
