package pgbackrest

import (
	"cmp"
	"crypto/x509"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"path"
	"regexp"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"
)

// The values of Repository.Store, Repository.Addressing and Repository.Identity.
const (
	StoreS3    = ""
	StoreGCS   = "gcs"
	StoreAzure = "azure"

	AddressingPath = "Path"
	AddressingHost = "Host"

	IdentityKeys = "Keys"
	// IdentityWebIdentity is the pod's own, in whichever way its cloud provides that.
	IdentityWebIdentity = "WebIdentity"
	IdentityInstance    = "Instance"
)

// Repository is a path in an object store, and the means to reach it.
type Repository struct {
	Store string
	// Account is Azure's. Bucket is its container there.
	Account string
	Bucket  string
	Path    string
	// Endpoint is a host or host:port. Empty means the cloud's own.
	Endpoint  string
	PlainHTTP bool
	Region    string

	Addressing string
	Identity   string
	AccessKey  string
	// SecretKey is also Google's key file, and Azure's account key.
	SecretKey string
	// SessionToken is also Azure's shared access signature.
	SessionToken string
	// CA is in PEM. Empty means the system's authorities.
	CA string
	// Passphrase turns encryption on. A repository keeps the one it began with.
	Passphrase string
	// Relay is a host that reads the store in our place, and CA is then its authority. See Through.
	Relay string
}

// String shows no secret.
func (r Repository) String() string {
	return cmp.Or(r.Store, "s3") + "://" + r.Bucket + r.Path + " at " + r.endpoint()
}

// GoString keeps secrets out of %#v.
func (r Repository) GoString() string { return r.String() }

func (r Repository) endpoint() string {
	domain := ".amazonaws.com"
	if strings.HasPrefix(r.Region, "cn-") {
		domain += ".cn"
	}
	standard := map[string]string{StoreS3: "s3." + r.Region + domain, StoreGCS: "storage.googleapis.com", StoreAzure: "blob.core.windows.net"}
	return cmp.Or(r.Endpoint, standard[r.Store])
}

var (
	plainName = regexp.MustCompile(`^[A-Za-z0-9][A-Za-z0-9._-]{0,254}$`)
	hostName  = regexp.MustCompile(`^([A-Za-z0-9][A-Za-z0-9.-]{0,252})(?::(\d{1,5}))?$`)
)

// Validate returns the first reason why pgBackRest could not use r as it is written. It quotes no value.
func (r Repository) Validate() error {
	return cmp.Or(r.validateLocation(), r.validateAddressing(), r.validateSecrets())
}

func (r Repository) validateLocation() error {
	switch {
	case r.Store != StoreS3 && r.Store != StoreGCS && r.Store != StoreAzure:
		return errors.New("the kind of store is unknown")
	case r.Store == StoreAzure && !plainName.MatchString(r.Account):
		return errors.New("the account must be a name of letters and digits")
	case !plainName.MatchString(r.Bucket) || strings.Contains(r.Bucket, ".") && r.Store != StoreGCS:
		return errors.New("the bucket must be a name of letters, digits, dashes and underscores: pgBackRest allows no dots")
	case r.Store == StoreS3 && !plainName.MatchString(r.Region):
		return errors.New("the region must be a name such as eu-west-1")
	case !path.IsAbs(r.Path) || path.Clean(r.Path) != r.Path && path.Clean(r.Path)+"/" != r.Path || r.Path == "//":
		return errors.New(`the path must start with a slash, and have no part that is empty, "." or ".."`)
	case len(r.Path) > 700: // S3 allows a key 1024 bytes.
		return errors.New("the path must be at most 700 bytes long")
	}
	return validateText("the path", r.Path)
}

func (r Repository) validateAddressing() error {
	parts := hostName.FindStringSubmatch(r.endpoint())
	if parts == nil {
		return errors.New("the endpoint must be a host or host:port, without https:// or a path")
	}
	switch port, _ := strconv.Atoi(cmp.Or(parts[2], "443")); {
	case port < 1 || port > 65535:
		return errors.New("the endpoint's port must be from 1 to 65535")
	case r.Addressing != AddressingPath && r.Addressing != AddressingHost:
		return errors.New("the addressing must be Path or Host")
	case r.Addressing == AddressingHost && net.ParseIP(parts[1]) != nil:
		return errors.New("an endpoint that is an IP address needs the addressing Path")
	case r.CA != "" && !x509.NewCertPool().AppendCertsFromPEM([]byte(r.CA)):
		return errors.New("the CA holds no certificate in PEM")
	}
	return nil
}

func (r Repository) validateSecrets() error {
	_, undecodable := base64.StdEncoding.DecodeString(r.SecretKey)
	switch {
	case r.Identity == IdentityWebIdentity || r.Identity == IdentityInstance && r.Store == StoreS3:
	case r.Identity != IdentityKeys:
		return errors.New("the identity must be Keys, WebIdentity or Instance")
	case r.Store == StoreGCS:
		return cmp.Or(validateGoogleKey(r.SecretKey), validateText("the passphrase", r.Passphrase))
	case r.Store == StoreAzure && (undecodable != nil || (r.SecretKey == "") == (r.SessionToken == "")):
		return errors.New("it needs either the account's key, in base64 as Azure shows it, or a shared access signature")
	case r.Store == StoreS3 && (r.AccessKey == "" || r.SecretKey == ""):
		return errors.New("the identity Keys needs an access key and a secret key")
	}
	return cmp.Or(validateText("the access key", r.AccessKey), validateText("the secret key", r.SecretKey),
		validateText("the session token", r.SessionToken), validateText("the passphrase", r.Passphrase))
}

// googleKey is what pgBackRest reads of a service account's key file.
type googleKey struct {
	Email      string `json:"client_email"`
	PrivateKey string `json:"private_key"`
	TokenURI   string `json:"token_uri"`
}

func validateGoogleKey(text string) error {
	var key googleKey
	if json.Unmarshal([]byte(text), &key) != nil || key.Email == "" || key.PrivateKey == "" || key.TokenURI == "" {
		return errors.New("the key must be that of a service account, as the JSON file that Google gives")
	}
	return nil
}

// validateText refuses what the configuration file cannot hold: it has no quoting, and values are trimmed.
func validateText(what, value string) error {
	const longest = 16 << 10
	switch {
	case strings.TrimSpace(value) != value:
		return fmt.Errorf("%s must not start or end with a space or a line break", what)
	case !utf8.ValidString(value) || strings.ContainsFunc(value, unicode.IsControl):
		return fmt.Errorf("%s must be one line of text, without control characters", what)
	case len(value) > longest:
		return fmt.Errorf("%s must be at most %d bytes long", what, longest)
	}
	return nil
}
