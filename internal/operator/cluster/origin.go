package cluster

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"

	v1 "github.com/pgsteady/pgsteady/api/v1"
	"github.com/pgsteady/pgsteady/engine"
	"github.com/pgsteady/pgsteady/internal/protocol"
)

// SourceCluster is the cluster that spec.source.backup names, as far as it could be read.
type SourceCluster struct {
	Resource   *v1.Postgres
	Referenced Referenced
	// AskerLabels are those of the namespace that is to get its data.
	AskerLabels labels.Set
}

// NeedsOrigin is true while a member may have to make the first data.
func (o *Observed) NeedsOrigin() bool {
	return !o.pins().Initialized || o.decideStart().Gate.State == protocol.StartInitialize
}

// origin is nil while the members have to wait for it. Its stamp is empty if they need none.
// It is withdrawn once the data is there, since it can hold another namespace's keys.
func (o *Observed) origin() (origin *protocol.Origin, stamp string) {
	spec := o.Resource.Spec
	if spec.Source == nil && spec.Backup == nil || !o.NeedsOrigin() {
		return nil, ""
	}
	asked := v1.PostgresSpec{Source: spec.Source.DeepCopy()}
	origin = &protocol.Origin{}
	if spec.Backup != nil {
		asked.Backup = &v1.Backup{Repository: spec.Backup.Repository, RestoreIfPresent: spec.Backup.RestoreIfPresent}
	}
	if asked.Source != nil && asked.Source.Standby != nil {
		asked.Source.Standby.Promote = false // That is no reason to copy again.
	}
	origin.Stamp = protocol.Digest(protocol.Encode(&asked))
	if backups, err := o.backups(); err != nil {
		return nil, origin.Stamp
	} else if backups != nil {
		origin.Own, origin.RestoreIfPresent = &backups.Repository, spec.Backup.RestoreIfPresent && !o.wantsToFollow()
	}
	if err := o.describeSource(origin); err != nil {
		origin.Unavailable = err.Error()
	}
	return origin, origin.Stamp
}

func (o *Observed) describeSource(origin *protocol.Origin) (err error) {
	field := "spec.source.backup"
	switch source := cmp.Or(o.Resource.Spec.Source, &v1.Source{}); {
	case source.Backup != nil:
		origin.Restore, err = o.restoreOf(source.Backup)
	case source.Standby != nil:
		field = "spec.source.standby"
		origin.Standby, err = o.wantedStandby()
	case source.Import != nil:
		field = "spec.source.import"
		origin.Import, err = o.importOf(source.Import)
	}
	if err != nil {
		return fmt.Errorf("%s: %w", field, err)
	}
	return nil
}

func (o *Observed) importOf(wanted *v1.ImportSource) (*protocol.ImportSource, error) {
	login, err := o.Referenced.login(wanted.RemoteServer)
	if err != nil {
		return nil, err
	}
	source := &protocol.ImportSource{Host: login.Host, Port: login.Port, Username: login.Username, Password: login.Password, SSLMode: login.SSLMode, CA: login.CA}
	for _, name := range wanted.Databases {
		source.Databases = append(source.Databases, string(name))
	}
	return source, nil
}

func (o *Observed) restoreOf(wanted *v1.BackupSource) (restore *protocol.Restore, err error) {
	restore = &protocol.Restore{Backup: wanted.Target.Backup}
	if wanted.Target.Time != "" {
		if restore.Time, err = time.Parse(time.RFC3339Nano, strings.ToUpper(wanted.Target.Time)); err != nil {
			return nil, fmt.Errorf("target.time: %w", err)
		}
	}
	if wanted.Repository != nil {
		restore.Repository, err = o.Referenced.repository(*wanted.Repository, o.Resource)
	} else {
		restore.Repository, err = o.repositoryOfSource(wanted)
	}
	return either(err == nil, restore, nil), err
}

func (o *Observed) repositoryOfSource(wanted *v1.BackupSource) (protocol.Repository, error) {
	namespace, source := cmp.Or(string(wanted.Namespace), o.Resource.Namespace), o.Source.Resource
	switch {
	case namespace != o.Resource.Namespace && !o.Source.consents():
		// A stranger does not learn which.
		return protocol.Repository{}, fmt.Errorf("the Postgres %s/%s does not exist, or does not admit this namespace in spec.backup.allowRestore", namespace, wanted.Cluster)
	case source == nil:
		return protocol.Repository{}, fmt.Errorf("the Postgres %s does not exist; name its repository instead", wanted.Cluster)
	case source.Spec.Backup == nil:
		return protocol.Repository{}, fmt.Errorf("the Postgres %s has no spec.backup", wanted.Cluster)
	}
	return o.Source.Referenced.repository(source.Spec.Backup.Repository, source)
}

func (s SourceCluster) consents() bool {
	return s.Resource != nil && s.Resource.Spec.Backup != nil && s.AskerLabels != nil &&
		slices.ContainsFunc(s.Resource.Spec.Backup.AllowRestore, func(allowed v1.Namespaces) bool {
			selector, err := metav1.LabelSelectorAsSelector(&allowed.NamespaceSelector)
			return err == nil && selector.Matches(s.AskerLabels)
		})
}

// missingOrigin tells what the members wait for, without waiting for them to say so.
func (o *Observed) missingOrigin() (engine.Verdict, bool) {
	switch origin, stamp := o.origin(); {
	case stamp == "" || o.decideStart().Gate.State == protocol.StartLead:
	case origin == nil:
		return o.brokenBackups()
	case origin.Unavailable != "" && !origin.RestoreIfPresent:
		return engine.Stalled("SourceUnavailable", "%s", origin.Unavailable), true
	}
	return engine.Verdict{}, false
}

// creation is what the first member does, for a person.
func (o *Observed) creation() string {
	switch source := cmp.Or(o.Resource.Spec.Source, &v1.Source{}); {
	case source.Backup != nil:
		return "restores the backup"
	case source.Standby != nil:
		return "copies " + source.Standby.Host
	case source.Import != nil:
		return "imports from " + source.Import.Host
	case o.Resource.Spec.Backup != nil && o.Resource.Spec.Backup.RestoreIfPresent:
		return "restores the repository, or creates the database if that has no backups"
	}
	return "creates the database"
}

// installation is for a cluster whose data may come with another's marks; see catalog.Identity.
func (o *Observed) installation(pinned string) string {
	spec := o.Resource.Spec
	return cmp.Or(pinned, o.Resource.Status.Installation, either(spec.Source != nil || spec.Backup != nil && spec.Backup.RestoreIfPresent, string(o.Resource.UID), ""))
}
