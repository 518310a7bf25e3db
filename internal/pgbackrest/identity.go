package pgbackrest

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"os"
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	signer "github.com/aws/aws-sdk-go-v2/aws/signer/v4"
	"github.com/aws/aws-sdk-go-v2/credentials/endpointcreds"
	"github.com/aws/aws-sdk-go-v2/credentials/stscreds"
	"github.com/aws/aws-sdk-go-v2/service/sts"
	"golang.org/x/oauth2"
	"golang.org/x/oauth2/clientcredentials"
)

// A cloud's webhook describes a pod's identity in its variables. Nothing else is asked, so a pod
// without them never falls back on the rights of its node.

// identityFor returns what gives a request the pod's identity, or nil where pgBackRest has the keys.
func identityFor(r Repository) func(*http.Request) error {
	switch {
	case !r.borrowsIdentity():
		return nil
	case r.Store == StoreAzure:
		return azureIdentity()
	}
	return signForS3(r, awsCredentials(r.Region))
}

func signForS3(r Repository, provider aws.CredentialsProvider) func(*http.Request) error {
	credentials := aws.NewCredentialsCache(provider, func(o *aws.CredentialsCacheOptions) { o.ExpiryWindow = 5 * time.Minute })
	signing := signer.NewSigner(func(o *signer.SignerOptions) { o.DisableURIPathEscaping = true })
	return func(request *http.Request) error {
		keys, err := credentials.Retrieve(request.Context())
		if err != nil {
			return err
		}
		request.Header.Del("Authorization")
		return signing.SignHTTP(request.Context(), keys, request, request.Header.Get(payloadHash), "s3", r.Region, time.Now())
	}
}

// awsCredentials serves IAM roles for service accounts, and EKS Pod Identity:
// https://docs.aws.amazon.com/eks/latest/userguide/service-accounts.html.
func awsCredentials(region string) aws.CredentialsProvider {
	if tokenFile := os.Getenv("AWS_WEB_IDENTITY_TOKEN_FILE"); tokenFile != "" {
		options := sts.Options{Region: cmp.Or(os.Getenv("AWS_REGION"), region)}
		if endpoint := os.Getenv("AWS_ENDPOINT_URL_STS"); endpoint != "" {
			options.BaseEndpoint = &endpoint
		}
		return stscreds.NewWebIdentityRoleProvider(sts.New(options), os.Getenv("AWS_ROLE_ARN"), stscreds.IdentityTokenFile(tokenFile))
	}
	if endpoint := os.Getenv("AWS_CONTAINER_CREDENTIALS_FULL_URI"); endpoint != "" {
		return endpointcreds.New(endpoint, func(o *endpointcreds.Options) {
			o.AuthorizationTokenProvider = endpointcreds.TokenProviderFunc(func() (string, error) { return tokenIn("AWS_CONTAINER_AUTHORIZATION_TOKEN_FILE") })
		})
	}
	return aws.CredentialsProviderFunc(func(context.Context) (aws.Credentials, error) {
		return aws.Credentials{}, errors.New("it has neither AWS_WEB_IDENTITY_TOKEN_FILE nor AWS_CONTAINER_CREDENTIALS_FULL_URI")
	})
}

// tokenIn reads the file each time, since the kubelet renews it.
func tokenIn(variable string) (string, error) {
	token, err := os.ReadFile(os.Getenv(variable))
	if err != nil {
		return "", fmt.Errorf("%s: %w", variable, err)
	}
	return strings.TrimSpace(string(token)), nil
}

const azureVersion = "2021-06-08"

// azureIdentity serves Workload ID: https://learn.microsoft.com/en-us/azure/aks/workload-identity-overview.
func azureIdentity() func(*http.Request) error {
	tokens := oauth2.ReuseTokenSourceWithExpiry(nil, federatedToken{}, 5*time.Minute)
	return func(request *http.Request) error {
		token, err := tokens.Token()
		if err != nil {
			return err
		}
		query := request.URL.Query()
		query.Del("sig")
		request.URL.RawQuery = strings.ReplaceAll(query.Encode(), "+", "%20")
		token.SetAuthHeader(request)
		request.Header.Set("X-Ms-Version", azureVersion)
		request.Header.Set("X-Ms-Date", time.Now().UTC().Format(http.TimeFormat))
		return nil
	}
}

type federatedToken struct{}

func (federatedToken) Token() (*oauth2.Token, error) {
	assertion, err := tokenIn("AZURE_FEDERATED_TOKEN_FILE")
	if err != nil {
		return nil, err
	}
	ctx, cancel := context.WithTimeout(context.Background(), patience)
	defer cancel()
	exchange := clientcredentials.Config{
		ClientID: os.Getenv("AZURE_CLIENT_ID"), Scopes: []string{"https://storage.azure.com/.default"}, AuthStyle: oauth2.AuthStyleInParams,
		TokenURL: strings.TrimSuffix(os.Getenv("AZURE_AUTHORITY_HOST"), "/") + "/" + os.Getenv("AZURE_TENANT_ID") + "/oauth2/v2.0/token",
		EndpointParams: url.Values{
			"client_assertion_type": {"urn:ietf:params:oauth:client-assertion-type:jwt-bearer"}, "client_assertion": {assertion},
		},
	}
	return exchange.Token(ctx)
}
