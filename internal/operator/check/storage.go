package check

import (
	v1 "github.com/pgsteady/pgsteady/api/v1"
	"github.com/pgsteady/pgsteady/internal/kube"
)

func storage(spec *v1.Storage) (mistakes kube.Mistakes) {
	for field, volume := range map[string]*v1.Volume{"spec.storage": spec.Data(), "spec.storage.wal": spec.WAL} {
		if volume != nil && volume.AutoGrow != nil && volume.AutoGrow.Limit.Cmp(volume.Size) < 0 {
			mistakes.Add(field+".autoGrow.limit", "is %s, and so below the size of %s; raise it", &volume.AutoGrow.Limit, &volume.Size)
		}
	}
	return mistakes.Sorted()
}
