package takeover

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"

	v1 "github.com/pgsteady/pgsteady/api/v1"
	"github.com/pgsteady/pgsteady/internal/operator/check"
	"github.com/pgsteady/pgsteady/internal/operator/cluster/volumes"
	"github.com/pgsteady/pgsteady/internal/postgres/catalog"
	"github.com/pgsteady/pgsteady/internal/postgres/extensions"
)

// assumedRate is in bytes a second, for a copy and for an index.
const assumedRate = 100 << 20

func estimate(bytes int64) time.Duration { return time.Duration(bytes/assumedRate+1) * time.Second }

func (r *Report) examineServer(s server) {
	spec := &r.resource.Spec
	if s.Version != spec.Version.IntValue() {
		r.block("it runs PostgreSQL %d, and its manifest says %s; finish that upgrade, or take it back", s.Version, spec.Version.String())
	}
	r.Carries = append(r.Carries, fmt.Sprintf("all %d databases, with %s; at 100Mi a second, each member's copy takes %s", len(s.Databases), volumes.Amount(s.Bytes), estimate(s.Bytes)))
	if s.Bytes > spec.Storage.Size.Value()*8/10 {
		r.block("%s of data leave too little room on a volume of %s; enlarge the old volumes first", volumes.Amount(s.Bytes), &spec.Storage.Size)
	}
	if s.FreeSenders < 2 {
		r.block("a copy needs two of max_wal_senders and max_replication_slots, and %d are free", s.FreeSenders)
	}
	add(&r.Blocks, "a copy has no place for these tablespaces", s.Tablespaces)
	add(&r.Blocks, "these logical slots would be lost, so let their consumers catch up, and drop them", s.LogicalSlots)
	members := strings.ReplaceAll(string(spec.Source.Takeover.Zalando), "-", "_") + "_"
	add(&r.Differs, "these physical slots have to be made anew", slices.DeleteFunc(s.PhysicalSlots, func(name string) bool { return strings.HasPrefix(name, members) }))
	add(&r.Differs, "these settings of ALTER SYSTEM are left behind, so put them into spec.parameters", s.Altered)
	r.examineLogins(s)
	r.keepRoles()
	r.keepDatabases(s)
	r.keepSettings(s)
	r.examineContents(s)
}

// keepSettings copies those that a standby must not have lower, and that the old image chose itself.
func (r *Report) keepSettings(s server) {
	spec := &r.resource.Spec
	set := func(name, value string) {
		if !slices.ContainsFunc(slices.Collect(maps.Keys(spec.Parameters)), func(given string) bool { return strings.EqualFold(given, name) }) {
			spec.Parameters[name] = apiextensionsv1.JSON{Raw: []byte(strconv.Quote(value))}
		}
	}
	if spec.Parameters == nil {
		spec.Parameters = map[string]apiextensionsv1.JSON{}
	}
	for name, usual := range map[string]string{
		"max_connections": "100", "max_worker_processes": "8", "max_prepared_transactions": "0", "max_locks_per_transaction": "64", "wal_level": "replica", "track_commit_timestamp": "off",
	} {
		if s.Settings[name] != usual {
			set(name, s.Settings[name])
		}
	}
	if slices.Contains(extensions.Libraries(s.Settings["shared_preload_libraries"]), "pg_stat_statements") {
		set("shared_preload_libraries", "pg_stat_statements")
	}
}

func (r *Report) examineContents(s server) {
	spec := &r.resource.Spec
	var used, removed []string
	var indexes, bytes int64
	for _, d := range s.Databases {
		for _, e := range d.Extensions {
			if slices.Contains(r.old.Leftovers, e.Name) && !e.IsUsed {
				removed = append(removed, e.Name)
				continue
			}
			if used = append(used, e.Name); extensions.IsExtended(e.Name) && !slices.Contains(spec.Extensions, v1.SQLName(e.Name)) {
				spec.Extensions = append(spec.Extensions, v1.SQLName(e.Name))
			}
		}
		indexes, bytes = indexes+d.Sorted.Count, bytes+d.Sorted.Bytes
	}
	image := check.ServerOf(r.Manifest(), nil)
	for _, d := range s.Databases {
		for _, locale := range slices.Compact(d.Locales) {
			for _, mistake := range image.Locale("", locale) {
				r.block("database %q: %s", d.Name, mistake.Message)
			}
		}
	}
	lacking := slices.DeleteFunc(slices.Clone(used), func(name string) bool {
		return image.Image == nil || slices.ContainsFunc(image.Image.Extensions, func(offer catalog.Offer) bool { return offer.Name == name })
	})
	add(&r.Blocks, "the image lacks these extensions, so drop them or set spec.image", lacking)
	add(&r.Carries, "these extensions", slices.DeleteFunc(used, func(name string) bool { return slices.Contains(lacking, name) }))
	add(&r.Differs, "nothing uses these extensions of the old image's, which are dropped along with its log tables", removed)
	kept := extensions.Libraries(strings.Trim(string(spec.Parameters["shared_preload_libraries"].Raw), `"`))
	add(&r.Differs, "these libraries are no longer preloaded", slices.DeleteFunc(extensions.Libraries(s.Settings["shared_preload_libraries"]), func(name string) bool {
		return slices.Contains(kept, name) || slices.Contains(spec.Extensions, v1.SQLName(name))
	}))
	if indexes > 0 {
		r.Differs = append(r.Differs, fmt.Sprintf("%d indexes, with %s, are sorted by the C library %s or by ICU; unless the new image has the same version, "+
			"nobody can write until they are rebuilt, which may take %s", indexes, volumes.Amount(bytes), s.Databases[0].Library, estimate(10*bytes)))
	}
}
