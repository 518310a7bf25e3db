package pgbackrest

import (
	"cmp"
	"crypto/x509"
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

// The values of Repository.Addressing and Repository.Identity.
const (
	AddressingPath = "Path"
	AddressingHost = "Host"

	IdentityKeys        = "Keys"
	IdentityWebIdentity = "WebIdentity"
	IdentityInstance    = "Instance"
)

// Repository is a path in an S3 bucket, and the means to reach it.
type Repository struct {
	Bucket string
	Path   string
	// Endpoint is a host or host:port. Empty means AWS's for the region.
	Endpoint     string
	Region       string
	Addressing   string
	Identity     string
	AccessKey    string
	SecretKey    string
	SessionToken string
	// CA is in PEM. Empty means the system's authorities.
	CA string
	// Passphrase turns encryption on. A repository keeps the one it began with.
	Passphrase string
}

// String shows no secret.
func (r Repository) String() string { return "s3://" + r.Bucket + r.Path + " at " + r.endpoint() }

// GoString keeps secrets out of %#v.
func (r Repository) GoString() string { return r.String() }

func (r Repository) endpoint() string {
	domain := ".amazonaws.com"
	if strings.HasPrefix(r.Region, "cn-") {
		domain += ".cn"
	}
	return cmp.Or(r.Endpoint, "s3."+r.Region+domain)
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
	case !plainName.MatchString(r.Bucket) || strings.Contains(r.Bucket, "."):
		return errors.New("the bucket must be a name of letters, digits, dashes and underscores: pgBackRest allows no dots")
	case !plainName.MatchString(r.Region):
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
	switch r.Identity {
	case IdentityKeys:
		if r.AccessKey == "" || r.SecretKey == "" {
			return errors.New("the identity Keys needs an access key and a secret key")
		}
	case IdentityWebIdentity, IdentityInstance:
	default:
		return errors.New("the identity must be Keys, WebIdentity or Instance")
	}
	return cmp.Or(validateText("the access key", r.AccessKey), validateText("the secret key", r.SecretKey),
		validateText("the session token", r.SessionToken), validateText("the passphrase", r.Passphrase))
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
