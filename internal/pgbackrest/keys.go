package pgbackrest

import (
	"cmp"
	"context"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/credentials"
	"github.com/aws/aws-sdk-go-v2/credentials/ec2rolecreds"
	"golang.org/x/oauth2"
	"golang.org/x/oauth2/google"
	"golang.org/x/oauth2/jwt"
)

const (
	googleRead  = "https://www.googleapis.com/auth/devstorage.read_only"
	googleWrite = "https://www.googleapis.com/auth/devstorage.read_write"

	// A request with a body has one of these headers.
	payloadHash = "X-Amz-Content-Sha256"
	blobType    = "X-Ms-Blob-Type"
)

// anyIdentityFor returns what authorizes a request, also where pgBackRest would do that itself.
func anyIdentityFor(r Repository, googleScope string) func(*http.Request) error {
	switch {
	case r.Store == StoreGCS:
		return googleIdentity(r, googleScope)
	case r.Store == StoreAzure && r.Identity == IdentityKeys:
		return azureKeys(r)
	case r.Store == StoreAzure:
		return azureIdentity()
	}
	var provider aws.CredentialsProvider = credentials.NewStaticCredentialsProvider(r.AccessKey, r.SecretKey, r.SessionToken)
	switch r.Identity {
	case IdentityWebIdentity:
		provider = awsCredentials(r.Region)
	case IdentityInstance:
		provider = ec2rolecreds.New()
	}
	sign := signForS3(r, provider)
	return func(request *http.Request) error {
		request.Header.Set(payloadHash, cmp.Or(request.Header.Get(payloadHash), fmt.Sprintf("%x", sha256.Sum256(nil))))
		return sign(request)
	}
}

func googleIdentity(r Repository, scope string) func(*http.Request) error {
	tokens := google.ComputeTokenSource("", scope)
	if r.Identity == IdentityKeys {
		var key googleKey
		_ = json.Unmarshal([]byte(r.SecretKey), &key) // Validate has tried that.
		account := jwt.Config{Email: key.Email, PrivateKey: []byte(key.PrivateKey), TokenURL: key.TokenURI, Scopes: []string{scope}}
		tokens = account.TokenSource(context.WithValue(context.Background(), oauth2.HTTPClient, &http.Client{Transport: transportTo(r), Timeout: patience}))
	}
	return func(request *http.Request) error {
		token, err := tokens.Token()
		if err == nil {
			token.SetAuthHeader(request)
		}
		return err
	}
}

// azureKeys follows https://learn.microsoft.com/en-us/rest/api/storageservices/authorize-with-shared-key.
func azureKeys(r Repository) func(*http.Request) error {
	key, _ := base64.StdEncoding.DecodeString(r.SecretKey) // Validate has tried that.
	return func(request *http.Request) error {
		if r.SessionToken != "" {
			request.URL.RawQuery = strings.TrimPrefix(request.URL.RawQuery+"&"+r.SessionToken, "&")
			return nil
		}
		date, query := time.Now().UTC().Format(http.TimeFormat), request.URL.Query()
		request.Header.Set("X-Ms-Date", date)
		request.Header.Set("X-Ms-Version", azureVersion)
		// The third of eleven standard headers is the length, and the last the range.
		lines := slices.Concat([]string{request.Method}, make([]string, 10), []string{request.Header.Get("Range")})
		if kind := request.Header.Get(blobType); kind != "" {
			lines[3] = strconv.FormatInt(request.ContentLength, 10)
			lines = append(lines, "x-ms-blob-type:"+kind)
		}
		lines = append(lines, "x-ms-date:"+date, "x-ms-version:"+azureVersion, "/"+r.Account+request.URL.EscapedPath())
		for _, name := range slices.Sorted(maps.Keys(query)) {
			lines = append(lines, name+":"+query.Get(name))
		}
		mac := hmac.New(sha256.New, key)
		mac.Write([]byte(strings.Join(lines, "\n")))
		request.Header.Set("Authorization", "SharedKey "+r.Account+":"+base64.StdEncoding.EncodeToString(mac.Sum(nil)))
		return nil
	}
}
