package source

import (
	"cmp"
	"fmt"
	"slices"

	v1 "github.com/pgsteady/pgsteady/api/v1"
	"github.com/pgsteady/pgsteady/engine"
	"github.com/pgsteady/pgsteady/internal/protocol"
)

// None is the Digest of a cluster without a source.
const None = "none"

// Digest names the data that the spec's source stands for, and not the way to it. The pins keep that of the first data.
func (s Source) Digest() string {
	switch source := cmp.Or(s.Resource.Spec.Source, &v1.Source{}); {
	case source.Backup != nil:
		stored := cmp.Or(source.Backup.Repository, &v1.Repository{})
		gcs, azure := cmp.Or(stored.GCS, &v1.GCS{}), cmp.Or(stored.Azure, &v1.Azure{})
		return protocol.Digest(fmt.Sprintln(source.Backup.Cluster, source.Backup.Namespace, source.Backup.Target,
			stored.S3.Bucket+gcs.Bucket+azure.Container, stored.S3.Path+gcs.Path+azure.Path))
	case source.Standby != nil:
		return "standby"
	case source.Takeover != nil:
		return "takeover"
	case source.Import != nil:
		return protocol.Digest(fmt.Sprintln(source.Import.Host, slices.Sorted(slices.Values(source.Import.Databases))))
	}
	return None
}

// Ignored reports a source that cannot take effect, because there is data with another origin. pinned is the
// Digest of that, or "" if it is not known.
func (s Source) Ignored(pinned string) engine.Verdict {
	name := s.Resource.Name
	switch wanted := s.Digest(); {
	case wanted == None || pinned == "" || wanted == pinned:
		return engine.Verdict{}
	case s.Resource.Status.Initialized:
		return engine.Stalled(v1.ReasonSourceIgnored, "spec.source has no effect, since the cluster has its data already and goes on serving that; "+
			"remove the field, and to go back in time run: pgsteady restore %s", name)
	}
	return engine.Stalled(v1.ReasonSourceIgnored, "spec.source has no effect on the volumes that an earlier resource of this name left, so no member starts; "+
		"remove the field to start from them, or delete this resource, run pgsteady kept remove %s, and create it again", name)
}
