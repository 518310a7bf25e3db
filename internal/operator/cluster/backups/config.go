// Package backups derives the agent's backup configuration from the spec, and the cluster's backup status
// from what the primary reports. The primary's agent does the work.
package backups

import (
	"crypto/sha256"
	"errors"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"

	v1 "github.com/pgsteady/pgsteady/api/v1"
	"github.com/pgsteady/pgsteady/internal/kube"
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

	// Before is the status as last written, or nil.
	Before *v1.BackupStatus

	cluster, primary string
	wanted           bool
	// hasOldAgent is true if the primary's agent is that of the last release.
	hasOldAgent bool
}

// Of takes the configuration that the members were last given, and the primary. Either may be nil.
func Of(resource *v1.Postgres, secrets credentials.Secrets, last *protocol.BackupConfig, primary *corev1.Pod) Backups {
	b := Backups{cluster: resource.Name, wanted: resource.Spec.Backup != nil, Before: resource.Status.Backup}
	if !b.wanted {
		return b
	}
	if primary != nil {
		status := protocol.StatusIn(primary.Annotations)
		b.primary, b.Reported, b.hasOldAgent = primary.Name, status.Backups, status.Version > 0 && status.Version < protocol.RestoreVersion
	}
	b.Config, b.Invalid = configOf(resource, secrets.User)
	if b.Invalid == nil && len(resource.Spec.Backup.AllowRestore) > 0 {
		b.Config.RelayKey = RelayKey(secrets.Value(credentials.AuthoritySecret(resource.Name), corev1.TLSPrivateKeyKey))
	}
	if b.Invalid == nil && b.hasOldAgent && (b.Config.Repository.Store != "" || b.Config.Repository.PlainHTTP) {
		b.Invalid = errors.New("spec.backup.repository: the agent in " + b.primary + " is too old for this store; run pgsteady restart")
	}
	if b.Invalid != nil {
		b.Config = last
	}
	return b
}

func configOf(resource *v1.Postgres, secrets credentials.UserSecrets) (*protocol.BackupConfig, error) {
	wanted := resource.Spec.Backup
	repository, err := Repository(wanted.Repository, resource, secrets)
	if err != nil {
		return nil, fmt.Errorf("spec.backup.repository: %w", err)
	}
	if err := Mistakes(wanted).Err(); err != nil {
		return nil, err
	}
	schedule := protocol.Schedule{Full: ptr.Deref(wanted.Schedule.Full, ""), Incremental: ptr.Deref(wanted.Schedule.Incremental, "")}
	return &protocol.BackupConfig{Repository: repository, Schedule: schedule, Retention: RetentionOf(wanted), KeepFull: 9999}, nil
}

// Mistakes finds those that need no Secret to be found. spec may be nil.
func Mistakes(spec *v1.Backup) (mistakes kube.Mistakes) {
	if spec == nil {
		return nil
	}
	for field, expression := range map[string]string{
		"schedule.full": ptr.Deref(spec.Schedule.Full, ""), "schedule.incremental": ptr.Deref(spec.Schedule.Incremental, ""),
		"drill.schedule": ptr.Deref(spec.Drill, v1.Drill{}).Schedule,
	} {
		if err := pgbackrest.ValidateCron(expression); err != nil {
			mistakes.Add("spec.backup."+field, "%q is no schedule: %v; give five fields of cron, such as \"0 3 * * *\", or a word such as @daily", expression, err)
		}
	}
	return mistakes.Sorted()
}

// RelayKey follows from the key of a cluster's authority, and so needs no storing.
func RelayKey(authorityKey string) string {
	if authorityKey == "" {
		return ""
	}
	return fmt.Sprintf("%x", sha256.Sum256([]byte("relay\n"+authorityKey)))
}

// RetentionOf repeats the CRD's default, for an API server that still has the definition of the last release.
func RetentionOf(spec *v1.Backup) protocol.Retention {
	return protocol.Retention{Days: int(ptr.Deref(spec.Retention.Days, 14)), Full: int(spec.Retention.Full)}
}
