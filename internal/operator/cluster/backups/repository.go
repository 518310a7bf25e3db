package backups

import (
	"cmp"
	"path"
	"strings"

	v1 "github.com/pgsteady/pgsteady/api/v1"
	"github.com/pgsteady/pgsteady/internal/operator/cluster/credentials"
	"github.com/pgsteady/pgsteady/internal/pgbackrest"
	"github.com/pgsteady/pgsteady/internal/protocol"
)

// Repository joins a repository of a cluster's spec with its keys.
func Repository(wanted v1.Repository, of *v1.Postgres, secrets credentials.UserSecrets) (repository protocol.Repository, err error) {
	secret := wanted.S3.SecretName
	switch {
	case wanted.GCS != nil:
		repository, err = gcs(*wanted.GCS, secrets)
		secret = wanted.GCS.SecretName
	case wanted.Azure != nil:
		repository, err = azure(*wanted.Azure, secrets)
		secret = wanted.Azure.SecretName
	default:
		repository, err = s3(wanted.S3, secrets)
	}
	if err != nil {
		return repository, err
	}
	repository.Path, repository.CA = path.Clean(cmp.Or(repository.Path, "/"+of.Namespace+"/"+of.Name)), secrets.Value(secret, "ca.crt")
	repository.Endpoint, repository.PlainHTTP = strings.CutPrefix(strings.TrimSuffix(strings.TrimPrefix(repository.Endpoint, "https://"), "/"), "http://")
	if wanted.Encryption != nil {
		passphrase, err := secrets.Values(wanted.Encryption.SecretKeyRef.Name, wanted.Encryption.SecretKeyRef.Key)
		if err != nil {
			return repository, err
		}
		repository.Passphrase = passphrase[0]
	}
	return repository, pgbackrest.Repository(repository).Validate()
}

func identityWith(hasKeys bool) string {
	if hasKeys {
		return pgbackrest.IdentityKeys
	}
	return pgbackrest.IdentityWebIdentity
}

func addressing(inPath bool) string {
	if inPath {
		return pgbackrest.AddressingPath
	}
	return pgbackrest.AddressingHost
}

func s3(wanted v1.S3, secrets credentials.UserSecrets) (protocol.Repository, error) {
	repository := protocol.Repository{
		Bucket: wanted.Bucket, Path: wanted.Path, Region: wanted.Region, Endpoint: wanted.Endpoint,
		Addressing: cmp.Or(wanted.Addressing, addressing(wanted.Endpoint != "")), Identity: cmp.Or(wanted.Identity, identityWith(wanted.SecretName != "")),
	}
	if repository.Identity != pgbackrest.IdentityKeys {
		return repository, nil
	}
	keys, err := secrets.Values(wanted.SecretName, "AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY")
	if err == nil {
		repository.AccessKey, repository.SecretKey, repository.SessionToken = keys[0], keys[1], secrets.Value(wanted.SecretName, "AWS_SESSION_TOKEN")
	}
	return repository, err
}

func gcs(wanted v1.GCS, secrets credentials.UserSecrets) (repository protocol.Repository, err error) {
	if wanted.SecretName != "" {
		_, err = secrets.Values(wanted.SecretName, "key.json")
	}
	return protocol.Repository{
		Store: pgbackrest.StoreGCS, Bucket: wanted.Bucket, Path: wanted.Path, Endpoint: wanted.Endpoint, Addressing: pgbackrest.AddressingPath,
		Identity: identityWith(wanted.SecretName != ""), SecretKey: secrets.Value(wanted.SecretName, "key.json"),
	}, err
}

func azure(wanted v1.Azure, secrets credentials.UserSecrets) (repository protocol.Repository, err error) {
	key, signature := secrets.Value(wanted.SecretName, "AZURE_STORAGE_KEY"), strings.TrimPrefix(secrets.Value(wanted.SecretName, "AZURE_STORAGE_SAS_TOKEN"), "?")
	if wanted.SecretName != "" && signature == "" {
		_, err = secrets.Values(wanted.SecretName, "AZURE_STORAGE_KEY")
	}
	return protocol.Repository{
		Store: pgbackrest.StoreAzure, Account: wanted.Account, Bucket: wanted.Container, Path: wanted.Path, Endpoint: wanted.Endpoint,
		Addressing: addressing(strings.Contains(strings.TrimPrefix(wanted.Endpoint, "https://"), ":")),
		Identity:   identityWith(wanted.SecretName != ""), SecretKey: key, SessionToken: signature,
	}, err
}
