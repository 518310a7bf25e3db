package cluster

import (
	"cmp"
	"fmt"
	"path"
	"strings"
	"unicode"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	v1 "github.com/pgsteady/pgsteady/api/v1"
	"github.com/pgsteady/pgsteady/internal/pgbackrest"
	"github.com/pgsteady/pgsteady/internal/protocol"
)

// secretFields are the fields of the spec that name a Secret of the user's.
var secretFields = []string{
	"tls.secretName",
	"backup.repository.s3.secretName", "backup.repository.encryption.secretKeyRef.name",
	"source.backup.repository.s3.secretName", "source.backup.repository.encryption.secretKeyRef.name",
	"source.standby.secretName", "source.import.secretName",
}

// SecretsNamedBy lists the Secrets that belong into Observed.Referenced.
func SecretsNamedBy(resource *unstructured.Unstructured) (names []string) {
	for _, field := range secretFields {
		if name, _, _ := unstructured.NestedString(resource.Object, strings.Split("spec."+field, ".")...); name != "" {
			names = append(names, name)
		}
	}
	return names
}

// Referenced are the user's Secrets that a spec names, as far as they exist.
type Referenced map[string]*corev1.Secret

// values returns those of some keys, none of which may be empty.
func (r Referenced) values(name v1.ObjectName, keys ...string) (values []string, err error) {
	if r[string(name)] == nil {
		return nil, fmt.Errorf("the Secret %s does not exist", name)
	}
	for _, key := range keys {
		if values = append(values, r.value(name, key)); r.value(name, key) == "" {
			return nil, fmt.Errorf("the Secret %s lacks %s", name, key)
		}
	}
	return values, nil
}

// value drops the newline that echo and editors add.
func (r Referenced) value(name v1.ObjectName, key string) string {
	if secret := r[string(name)]; secret != nil {
		return strings.TrimSuffix(string(secret.Data[key]), "\n")
	}
	return ""
}

// repository joins a repository of a cluster's spec with its keys.
func (r Referenced) repository(wanted v1.Repository, of *v1.Postgres) (protocol.Repository, error) {
	s3 := wanted.S3
	repository := protocol.Repository{
		Bucket: s3.Bucket, Path: path.Clean(cmp.Or(s3.Path, "/"+of.Namespace+"/"+of.Name)), Region: s3.Region,
		Endpoint:   strings.TrimSuffix(strings.TrimPrefix(s3.Endpoint, "https://"), "/"),
		Addressing: cmp.Or(s3.Addressing, either(s3.Endpoint != "", pgbackrest.AddressingPath, pgbackrest.AddressingHost)),
		Identity:   cmp.Or(s3.Identity, either(s3.SecretName != "", pgbackrest.IdentityKeys, pgbackrest.IdentityWebIdentity)),
		CA:         r.value(s3.SecretName, "ca.crt"),
	}
	if repository.Identity == pgbackrest.IdentityKeys {
		keys, err := r.values(s3.SecretName, "AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY")
		if err != nil {
			return repository, err
		}
		repository.AccessKey, repository.SecretKey, repository.SessionToken = keys[0], keys[1], r.value(s3.SecretName, "AWS_SESSION_TOKEN")
	}
	if wanted.Encryption != nil {
		passphrase, err := r.values(wanted.Encryption.SecretKeyRef.Name, wanted.Encryption.SecretKeyRef.Key)
		if err != nil {
			return repository, err
		}
		repository.Passphrase = passphrase[0]
	}
	return repository, pgbackrest.Repository(repository).Validate()
}

// login joins a server elsewhere with its Secret.
func (r Referenced) login(server v1.RemoteServer) (*protocol.StandbySource, error) {
	login, err := r.values(server.SecretName, "username", "password")
	if err != nil {
		return nil, err
	}
	if strings.ContainsFunc(login[0]+login[1], unicode.IsControl) {
		return nil, fmt.Errorf("the login in the Secret %s has a control character", server.SecretName)
	}
	authority := r.value(server.SecretName, "ca.crt")
	if server.SSLMode == "verify-ca" && authority == "" {
		return nil, fmt.Errorf("the Secret %s lacks ca.crt", server.SecretName)
	}
	return &protocol.StandbySource{
		Host: server.Host, Port: int(server.Port), Username: login[0], Password: login[1], CA: authority,
		SSLMode: cmp.Or(server.SSLMode, either(authority != "", "verify-ca", "prefer")),
	}, nil
}

func either[T any](condition bool, then, otherwise T) T {
	if condition {
		return then
	}
	return otherwise
}
