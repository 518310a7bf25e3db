// Package source describes where a new cluster gets its first data: a backup, an import or a server
// that it follows as a standby.
package source

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"
	"unicode"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"

	v1 "github.com/pgsteady/pgsteady/api/v1"
	"github.com/pgsteady/pgsteady/engine"
	"github.com/pgsteady/pgsteady/internal/kube"
	"github.com/pgsteady/pgsteady/internal/kube/pki"
	"github.com/pgsteady/pgsteady/internal/operator/cluster/backups"
	"github.com/pgsteady/pgsteady/internal/operator/cluster/credentials"
	"github.com/pgsteady/pgsteady/internal/pgbackrest"
	"github.com/pgsteady/pgsteady/internal/protocol"
)

// Cluster is the cluster that spec.source.backup names, as far as it could be read.
type Cluster struct {
	Resource *v1.Postgres
	Secrets  credentials.UserSecrets
	// AskerLabels are those of the namespace that is to get its data.
	AskerLabels labels.Set
	Authority   pki.KeyPair
	Now         time.Time
}

// Source is all that the first data depends on.
type Source struct {
	Resource *v1.Postgres
	Secrets  credentials.UserSecrets
	Cluster  Cluster
	// Incumbent is there while a takeover needs the old cluster's login.
	Incumbent *Incumbent
}

// Incumbent is another operator's cluster, as a standby follows it.
type Incumbent struct {
	v1.StandbySource

	// Obstacle says why it must not be copied.
	Obstacle string
}

// Origin tells the members how to make the first data. It is nil while they have to wait for it, and the
// stamp is empty if they need none. It can give access to another namespace's backups, so ask only while it is needed.
func (s Source) Origin(own backups.Backups) (origin *protocol.Origin, stamp string) {
	spec := s.Resource.Spec
	if spec.Source == nil && spec.Backup == nil {
		return nil, ""
	}
	asked := v1.PostgresSpec{Source: spec.Source.DeepCopy()}
	if spec.Backup != nil {
		asked.Backup = &v1.Backup{Repository: spec.Backup.Repository, RestoreIfPresent: spec.Backup.RestoreIfPresent}
	}
	if asked.Source != nil && asked.Source.Standby != nil {
		asked.Source.Standby.Promote = false // That is no reason to copy again.
	}
	if asked.Source != nil && asked.Source.Takeover != nil {
		asked.Source.Takeover.Cutover = false
	}
	origin = &protocol.Origin{Stamp: protocol.Digest(protocol.Encode(&asked))}
	if own.Invalid != nil {
		return nil, origin.Stamp
	}
	if own.Config != nil {
		origin.Own, origin.RestoreIfPresent = &own.Config.Repository, spec.Backup.RestoreIfPresent && !s.wantsToFollow()
	}
	if err := s.describeSource(origin); err != nil {
		origin.Unavailable = err.Error()
	}
	return origin, origin.Stamp
}

// Unavailable reports why there is no usable Origin, without waiting for a member to say so.
func (s Source) Unavailable(own backups.Backups) engine.Verdict {
	switch origin, stamp := s.Origin(own); {
	case stamp == "":
	case origin == nil:
		return own.Broken()
	case origin.Unavailable != "" && !origin.RestoreIfPresent:
		return engine.Stalled(v1.ReasonSourceUnavailable, "%s", origin.Unavailable)
	}
	return engine.Verdict{}
}

// MayHaveForeignMarks is true if the first data can come with another installation's marks; see catalog.Identity.
func (s Source) MayHaveForeignMarks() bool {
	spec := s.Resource.Spec
	return spec.Source != nil || spec.Backup != nil && spec.Backup.RestoreIfPresent
}

func (s Source) describeSource(origin *protocol.Origin) (err error) {
	field := "spec.source.backup"
	switch source := cmp.Or(s.Resource.Spec.Source, &v1.Source{}); {
	case source.Backup != nil:
		origin.Restore, err = s.restoreOf(source.Backup)
	case source.Standby != nil:
		field = "spec.source.standby"
		origin.Standby, err = s.wantedStandby()
		// What has been promoted is not followed again after a disaster.
		if origin.Standby.IsRepository() && origin.RestoreIfPresent {
			origin.Restore, origin.Standby = &protocol.Restore{Repository: origin.Standby.Repository}, nil
		}
	case source.Takeover != nil:
		field, err = "spec.source.takeover", errors.New(string(source.Takeover.Zalando)+" has been taken over, or does not exist")
		if s.Incumbent != nil && s.Incumbent.Obstacle != "" {
			err = errors.New(s.Incumbent.Obstacle)
		} else if s.wantsToFollow() {
			origin.Standby, err = s.wantedStandby()
		}
	case source.Import != nil:
		field = "spec.source.import"
		origin.Import, err = s.importOf(source.Import)
	}
	if _, hasField := errors.AsType[kube.Mistakes](err); err != nil && !hasField {
		return fmt.Errorf("%s: %w", field, err)
	}
	return err
}

func (s Source) importOf(wanted *v1.ImportSource) (*protocol.ImportSource, error) {
	login, err := s.login(wanted.RemoteServer)
	if err != nil {
		return nil, err
	}
	source := &protocol.ImportSource{Host: login.Host, Port: login.Port, Username: login.Username, Password: login.Password, SSLMode: login.SSLMode, CA: login.CA}
	for _, name := range wanted.Databases {
		source.Databases = append(source.Databases, string(name))
	}
	return source, nil
}

func (s Source) restoreOf(wanted *v1.BackupSource) (restore *protocol.Restore, err error) {
	restore = &protocol.Restore{Target: protocol.Target{Backup: wanted.Target.Backup, LSN: wanted.Target.LSN}}
	if wanted.Target.Time != "" {
		if restore.Time, err = time.Parse(time.RFC3339Nano, strings.ToUpper(wanted.Target.Time)); err != nil {
			return nil, fmt.Errorf("target.time: %w", err)
		}
	}
	if wanted.Repository != nil {
		restore.Repository, err = backups.Repository(*wanted.Repository, s.Resource, s.Secrets)
	} else {
		restore.Repository, err = s.repositoryOfSource(wanted)
	}
	if err != nil {
		return nil, err
	}
	if wanted.Repository == nil {
		if err := s.Cluster.lacks(restore.Target); err != nil {
			return nil, err
		}
	}
	if wanted.Repository == nil && s.Cluster.Resource.Namespace != s.Resource.Namespace {
		return restore, s.Cluster.relay(restore)
	}
	return restore, nil
}

// tokenPeriod is how often a token is renewed. It lasts two, so reading ends that long after the consent.
const tokenPeriod = 10 * time.Minute

// relay takes the keys out of a restore, which then reads through the cluster's members.
func (c Cluster) relay(restore *protocol.Restore) error {
	members := fmt.Sprintf("%s-members.%s.svc", c.Resource.Name, c.Resource.Namespace)
	restore.Repository = protocol.Repository(pgbackrest.Repository(restore.Repository).Through(members, c.Authority.Certificate))
	if c.Resource.Spec.Hibernated || c.Authority.Key == "" {
		return fmt.Errorf("the Postgres %s/%s has no members, through which another namespace reads its backups", c.Resource.Namespace, c.Resource.Name)
	}
	restore.RelayToken = pgbackrest.RelayToken(backups.RelayKey(c.Authority.Key), c.Now.Truncate(tokenPeriod).Add(2*tokenPeriod))
	return nil
}

func (s Source) repositoryOfSource(wanted *v1.BackupSource) (protocol.Repository, error) {
	namespace, source := cmp.Or(string(wanted.Namespace), s.Resource.Namespace), s.Cluster.Resource
	switch {
	case namespace != s.Resource.Namespace && !s.Cluster.consents():
		// A stranger does not learn which.
		return protocol.Repository{}, fmt.Errorf("the Postgres %s/%s does not exist, or does not admit this namespace in spec.backup.allowRestore", namespace, wanted.Cluster)
	case source == nil:
		return protocol.Repository{}, fmt.Errorf("the Postgres %s does not exist; name its repository instead", wanted.Cluster)
	case source.Spec.Backup == nil:
		return protocol.Repository{}, fmt.Errorf("the Postgres %s has no spec.backup", wanted.Cluster)
	}
	return backups.Repository(source.Spec.Backup.Repository, source, s.Cluster.Secrets)
}

// Extensions are those that the data may use, each with its database if it has one. They are known of a cluster that lets this one restore it.
func (s Source) Extensions() map[string]string {
	inherited := map[string]string{}
	if original := s.Cluster.Resource; original != nil && (original.Namespace == s.Resource.Namespace || s.Cluster.consents()) {
		for _, extension := range original.Status.Extensions {
			if extension.Phase == v1.ExtensionReady {
				inherited[extension.Name] = extension.Database
			}
		}
	}
	return inherited
}

func (c Cluster) consents() bool {
	return c.Resource != nil && c.Resource.Spec.Backup != nil && c.AskerLabels != nil &&
		slices.ContainsFunc(c.Resource.Spec.Backup.AllowRestore, func(allowed v1.Namespaces) bool {
			selector, err := metav1.LabelSelectorAsSelector(&allowed.NamespaceSelector)
			return err == nil && selector.Matches(c.AskerLabels)
		})
}

// Creation says in words what the first member does.
func (s Source) Creation() string {
	switch source := cmp.Or(s.Resource.Spec.Source, &v1.Source{}); {
	case source.Backup != nil:
		return "restores the backup"
	case s.standbySpec() != nil:
		return "copies " + s.Followed()
	case source.Import != nil:
		return "imports from " + source.Import.Host
	case s.Resource.Spec.Backup != nil && s.Resource.Spec.Backup.RestoreIfPresent:
		return "restores the repository, or creates the database if that has no backups"
	}
	return "creates the database"
}

// login joins a server elsewhere with its Secret.
func (s Source) login(server v1.RemoteServer) (*protocol.StandbySource, error) {
	login, err := s.Secrets.Values(server.SecretName, "username", "password")
	if err != nil {
		return nil, err
	}
	if strings.ContainsFunc(login[0]+login[1], unicode.IsControl) {
		return nil, fmt.Errorf("the login in the Secret %s has a control character", server.SecretName)
	}
	authority := s.Secrets.Value(server.SecretName, "ca.crt")
	if server.SSLMode == "verify-ca" && authority == "" {
		return nil, fmt.Errorf("the Secret %s lacks ca.crt", server.SecretName)
	}
	mode := "prefer"
	if authority != "" {
		mode = "verify-ca"
	}
	return &protocol.StandbySource{
		Host: server.Host, Port: int(server.Port), Username: login[0], Password: login[1], CA: authority,
		SSLMode: cmp.Or(server.SSLMode, mode),
	}, nil
}
