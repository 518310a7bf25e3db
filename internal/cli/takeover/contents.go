package takeover

import (
	"fmt"
	"slices"
	"strings"

	v1 "github.com/pgsteady/pgsteady/api/v1"
	"github.com/pgsteady/pgsteady/internal/operator/check"
	"github.com/pgsteady/pgsteady/internal/operator/cluster/volumes"
	"github.com/pgsteady/pgsteady/internal/postgres/catalog"
	"github.com/pgsteady/pgsteady/internal/postgres/extensions"
)

func (r *Report) examineExtensions(s server) {
	spec := &r.resource.Spec
	var used []extension
	var carried, removed, lacking []string
	for _, d := range s.Databases {
		for _, e := range d.Extensions {
			if slices.Contains(r.old.Leftovers, e.Name) && !e.IsUsed {
				removed = append(removed, e.Name)
			} else if used = append(used, e); extensions.IsExtended(e.Name) && !slices.Contains(spec.Extensions, v1.SQLName(e.Name)) {
				spec.Extensions = append(spec.Extensions, v1.SQLName(e.Name))
			}
		}
	}
	image := check.ServerOf(r.Manifest(), nil).Image
	for _, e := range used {
		if lack := lackOf(image, e); lack != "" {
			lacking = append(lacking, lack)
		} else {
			carried = append(carried, e.Name)
		}
	}
	add(&r.Blocks, "the image lacks these extensions, so drop or update them, or give --image", lacking)
	add(&r.Carries, "these extensions", carried)
	add(&r.Differs, "nothing uses these extensions of the old image's, which are dropped along with its log tables", removed)
	kept := extensions.Libraries(strings.Trim(string(spec.Parameters["shared_preload_libraries"].Raw), `"`))
	add(&r.Differs, "these libraries are no longer preloaded", slices.DeleteFunc(extensions.Libraries(s.Settings["shared_preload_libraries"]), func(name string) bool {
		return slices.Contains(kept, name) || slices.Contains(spec.Extensions, v1.SQLName(name))
	}))
}

// lackOf names an extension that cannot run, or else is "". A library can have a version in its name.
func lackOf(image *check.Image, e extension) string {
	if image == nil {
		return ""
	}
	if !slices.ContainsFunc(image.Extensions, func(offer catalog.Offer) bool { return offer.Name == e.Name }) {
		return e.Name
	}
	if at := slices.IndexFunc(e.Libraries, func(name string) bool { return !slices.Contains(image.Libraries, name) }); at >= 0 {
		return e.Name + " with the library " + e.Libraries[at]
	}
	return ""
}

func (r *Report) examineCollations(s server) {
	next := check.ServerOf(r.Manifest(), nil)
	var indexes, bytes int64
	for _, d := range s.Databases {
		for _, locale := range slices.Compact(d.Locales) {
			for _, mistake := range next.Locale("", locale) {
				r.block("database %q: %s", d.Name, mistake.Message)
			}
		}
		// The cutover itself compares the versions of another image.
		if next.Image != nil {
			add(&r.Blocks, fmt.Sprintf(`database %q: another library may sort the bounds of these tables' partitions otherwise, so partition with COLLATE "C", or give an --image with the same`, d.Name), d.Partitioned)
		}
		indexes, bytes = indexes+d.Sorted.Count, bytes+d.Sorted.Bytes
	}
	if indexes > 0 {
		r.Differs = append(r.Differs, fmt.Sprintf("%d indexes, with %s, are sorted by the C library %s or by ICU; unless the new image has the same version, "+
			"nobody can write until they are rebuilt, which may take %s", indexes, volumes.Amount(bytes), s.Databases[0].Library, estimate(10*bytes)))
	}
}
