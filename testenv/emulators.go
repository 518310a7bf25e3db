package testenv

import (
	"context"
	"crypto/rand"
	"crypto/tls"
	"encoding/base64"
	"errors"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"k8s.io/client-go/util/cert"
)

const (
	azuritePackage = "azurite@3.35.0"
	fakeGCSModule  = "github.com/fsouza/fake-gcs-server@v1.56.1"
)

// Emulator is a cloud's object store on loopback, with the bucket or container "backups". It lasts until Remove,
// or until this process ends.
type Emulator struct {
	// Account and Key are Azure's. The emulator of Google's store checks no credentials.
	Account, Key string

	address *url.URL
	tether  *tether
}

// StartAzurite starts Azure Blob Storage. It takes the key, signatures made with that, and AzureToken.
func StartAzurite(ctx context.Context) (*Emulator, error) {
	dir, err := cachePath("tools", azuritePackage)
	if err != nil {
		return nil, err
	}
	err = installOnce(ctx, dir, func() error {
		if !installed("npm") {
			if err := condaInstall(ctx, dir, "nodejs=22"); err != nil {
				return err
			}
		}
		return run(ctx, "env", withPath(dir), "npm", "install", "--prefix="+dir, "--ignore-scripts", "--no-audit", "--no-fund", "--no-update-notifier", azuritePackage)
	})
	if err != nil {
		return nil, err
	}
	e := &Emulator{Account: "acme", Key: base64.StdEncoding.EncodeToString([]byte(rand.Text()))}
	return e, e.start(ctx, "https", func(port string) ([]string, error) {
		chain, key, err := cert.GenerateSelfSignedCertKey("127.0.0.1", nil, nil)
		return []string{
			"env", withPath(dir), "AZURITE_ACCOUNTS=" + e.Account + ":" + e.Key, filepath.Join(dir, "node_modules", ".bin", "azurite-blob"),
			"--blobHost=127.0.0.1", "--blobPort=" + port, "--inMemoryPersistence", "--silent", "--disableTelemetry", "--skipApiVersionCheck",
			"--disableProductStyleUrl", "--oauth=basic", "--cert=" + e.tether.path("tls.crt"), "--key=" + e.tether.path("tls.key"),
		}, errors.Join(err, os.WriteFile(e.tether.path("tls.crt"), chain, 0o600), os.WriteFile(e.tether.path("tls.key"), key, 0o600))
	}, http.MethodPut, "/"+e.Account+"/backups?restype=container", "")
}

func withPath(dir string) string {
	return "PATH=" + filepath.Join(dir, "bin") + ":" + os.Getenv("PATH")
}

// AzureToken is a bearer token whose claims Azurite accepts. It checks no signature.
func AzureToken() string {
	now := time.Now().Unix()
	claims := fmt.Sprintf(`{"aud": "https://storage.azure.com", "iss": "https://sts.windows.net/tenant/", "iat": %d, "nbf": %[1]d, "exp": %d}`, now-60, now+3600)
	encode := base64.RawURLEncoding.EncodeToString
	return encode([]byte(`{"typ": "JWT", "alg": "RS256"}`)) + "." + encode([]byte(claims)) + ".c2lnbmF0dXJl"
}

// StartFakeGCS starts Google Cloud Storage.
func StartFakeGCS(ctx context.Context) (*Emulator, error) {
	dir, err := cachePath("tools", filepath.Base(fakeGCSModule))
	if err != nil {
		return nil, err
	}
	if err := installOnce(ctx, dir, func() error { return run(ctx, "env", "GOBIN="+dir, "go", "install", fakeGCSModule) }); err != nil {
		return nil, err
	}
	e := &Emulator{}
	return e, e.start(ctx, "http", func(port string) ([]string, error) {
		return []string{filepath.Join(dir, "fake-gcs-server"), "-scheme=http", "-host=127.0.0.1", "-port=" + port, "-backend=memory", "-log-level=error"}, nil
	}, http.MethodPost, "/storage/v1/b", `{"name": "backups"}`)
}

// start runs a command, and returns once the request that makes the bucket has succeeded.
func (e *Emulator) start(ctx context.Context, scheme string, command func(port string) ([]string, error), method, path, body string) error {
	port, err := freePort(ctx)
	if err != nil {
		return err
	}
	if e.tether, err = newTether(ctx, "emulator"); err != nil {
		return err
	}
	e.address = &url.URL{Scheme: scheme, Host: "127.0.0.1:" + strconv.Itoa(port)}
	server := daemon{dir: e.tether.dir, name: "emulator"}
	words, err := command(strconv.Itoa(port))
	if err == nil {
		err = server.start(ctx, nil, words...)
	}
	if err != nil {
		return err
	}
	return withLog(await(ctx, "the emulator", time.Minute, func(ctx context.Context) error {
		request := httptest.NewRequestWithContext(ctx, method, path, strings.NewReader(body))
		request.Header.Set("Authorization", "Bearer "+AzureToken())
		request.Header.Set("X-Ms-Version", "2021-06-08")
		response := httptest.NewRecorder()
		if e.Proxy().ServeHTTP(response, request); response.Code >= http.StatusMultipleChoices {
			return fmt.Errorf("%s %s: %d %s", method, path, response.Code, response.Body)
		}
		return nil
	}), server.logPath())
}

// Proxy passes requests on to the emulator.
func (e *Emulator) Proxy() http.Handler {
	return &httputil.ReverseProxy{
		Transport: &http.Transport{TLSClientConfig: &tls.Config{InsecureSkipVerify: true}, DisableCompression: true, IdleConnTimeout: time.Second},
		Rewrite:   func(r *httputil.ProxyRequest) { r.Out.URL.Scheme, r.Out.URL.Host = e.address.Scheme, e.address.Host },
		ErrorLog:  log.New(io.Discard, "", 0),
	}
}

// Remove ends the emulator.
func (e *Emulator) Remove() { e.tether.cut() }
