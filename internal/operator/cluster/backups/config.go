// Package backups derives the agent's backup configuration from the spec, and the cluster's backup status
// from what the primary reports. The primary's agent does the work.
package backups

import (
	"cmp"
	"fmt"
	"path"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"

	v1 "github.com/pgsteady/pgsteady/api/v1"
	"github.com/pgsteady/pgsteady/internal/operator/cluster/credentials"
	"github.com/pgsteady/pgsteady/internal/pgbackrest"
	"github.com/pgsteady/pgsteady/internal/protocol"
)

// Backups is the state of one cluster's backups.
type Backups struct {
	// Config is what the members are told. After an Invalid spec it is the last good one, so that archiving goes on.
	Config  *protocol.BackupConfig
	Invalid error
	// Reported is nil unless the primary keeps backups.
	Reported *protocol.BackupStatus

	cluster, primary string
	wanted           bool
}

// Of takes the configuration that the members were last given, and the primary. Either may be nil.
func Of(resource *v1.Postgres, secrets credentials.UserSecrets, last *protocol.BackupConfig, primary *corev1.Pod) Backups {
	b := Backups{cluster: resource.Name, wanted: resource.Spec.Backup != nil}
	if !b.wanted {
		return b
	}
	if b.Config, b.Invalid = configOf(resource, secrets); b.Invalid != nil {
		b.Config = last
	}
	if primary != nil {
		b.primary, b.Reported = primary.Name, protocol.StatusIn(primary.Annotations).Backups
	}
	return b
}

func configOf(resource *v1.Postgres, secrets credentials.UserSecrets) (*protocol.BackupConfig, error) {
	wanted := resource.Spec.Backup
	repository, err := Repository(wanted.Repository, resource, secrets)
	if err != nil {
		return nil, fmt.Errorf("spec.backup.repository: %w", err)
	}
	schedule := protocol.Schedule{Full: ptr.Deref(wanted.Schedule.Full, ""), Incremental: ptr.Deref(wanted.Schedule.Incremental, "")}
	if err := pgbackrest.ValidateSchedule(pgbackrest.Schedule(schedule)); err != nil {
		return nil, fmt.Errorf("spec.backup.schedule: %w", err)
	}
	return &protocol.BackupConfig{Repository: repository, Schedule: schedule, KeepFull: int(wanted.Retention.Full)}, nil
}

// Repository joins a repository of a cluster's spec with its keys.
func Repository(wanted v1.Repository, of *v1.Postgres, secrets credentials.UserSecrets) (protocol.Repository, error) {
	s3, addressing, identity := wanted.S3, pgbackrest.AddressingHost, pgbackrest.IdentityWebIdentity
	if s3.Endpoint != "" {
		addressing = pgbackrest.AddressingPath
	}
	if s3.SecretName != "" {
		identity = pgbackrest.IdentityKeys
	}
	repository := protocol.Repository{
		Bucket: s3.Bucket, Path: path.Clean(cmp.Or(s3.Path, "/"+of.Namespace+"/"+of.Name)), Region: s3.Region,
		Endpoint:   strings.TrimSuffix(strings.TrimPrefix(s3.Endpoint, "https://"), "/"),
		Addressing: cmp.Or(s3.Addressing, addressing),
		Identity:   cmp.Or(s3.Identity, identity),
		CA:         secrets.Value(s3.SecretName, "ca.crt"),
	}
	if repository.Identity == pgbackrest.IdentityKeys {
		keys, err := secrets.Values(s3.SecretName, "AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY")
		if err != nil {
			return repository, err
		}
		repository.AccessKey, repository.SecretKey, repository.SessionToken = keys[0], keys[1], secrets.Value(s3.SecretName, "AWS_SESSION_TOKEN")
	}
	if wanted.Encryption != nil {
		passphrase, err := secrets.Values(wanted.Encryption.SecretKeyRef.Name, wanted.Encryption.SecretKeyRef.Key)
		if err != nil {
			return repository, err
		}
		repository.Passphrase = passphrase[0]
	}
	return repository, pgbackrest.Repository(repository).Validate()
}
