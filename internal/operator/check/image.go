package check

import (
	"cmp"
	"encoding/json"
	"fmt"
	"path"
	"regexp"
	"slices"
	"strconv"
	"sync"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	v1 "github.com/pgsteady/pgsteady/api/v1"
	"github.com/pgsteady/pgsteady/deploy"
	"github.com/pgsteady/pgsteady/internal/kube"
	"github.com/pgsteady/pgsteady/internal/operator/cluster/extending"
	"github.com/pgsteady/pgsteady/internal/operator/sql/desired"
	"github.com/pgsteady/pgsteady/internal/postgres/catalog"
	"github.com/pgsteady/pgsteady/internal/postgres/extensions"
)

// Server is what is known of a server without asking it. The zero Server could be any.
type Server struct {
	Major int
	// Image is nil unless it is one of pgsteady's own.
	Image *Image
	// IsTenant is true if a database or a role is of another namespace than its cluster, and IsRestricted if that has no privileges.
	IsTenant, IsRestricted bool

	// extended takes the place of a default image once an extension needs that.
	extended *Image
	// supply is what a cluster's spec does for its databases.
	supply catalog.Supply
	// walLevel is "" if it is not known. Extra rules can set it where the spec does not.
	walLevel string
}

// Image is what one of pgsteady's images holds. A test writes it to deploy/images, from a running server.
type Image struct {
	Extensions []catalog.Offer `json:"extensions"`
	Libraries  []string        `json:"libraries"`
	// Parameters are those that the catalog of its version lacks.
	Parameters []string `json:"parameters"`
}

var images = sync.OnceValue(func() map[string]*Image {
	var byTag map[string]*Image
	_ = json.Unmarshal(deploy.ImageContents, &byTag) // Its test has written it.
	return byTag
})

// A release keeps the name in whatever registry, and starts the tag with the major version.
var ownImage = regexp.MustCompile(`(^|/)pgsteady-postgres:[0-9]+(-v[0-9][-.\w]*)?(-extended)?(@.*)?$`)

// ServerOf describes a cluster. defaults are the images for a spec that names none, by major version.
func ServerOf(cluster *unstructured.Unstructured, defaults map[string]string) Server {
	version := fmt.Sprint(kube.Field[any](cluster, "spec", "version"))
	major, _ := strconv.Atoi(version)
	own := kube.Field[string](cluster, "spec", "image")
	name := cmp.Or(own, defaults[version])
	resource := &v1.Postgres{Spec: kube.Field[v1.PostgresSpec](cluster, "spec"), Status: kube.Field[v1.PostgresStatus](cluster, "status")}
	resource.Namespace, resource.Name = cluster.GetNamespace(), cluster.GetName()
	server := Server{Major: major, supply: desired.Supply(resource), walLevel: settingsIn("", resource.Spec.Parameters)["wal_level"].value}
	if server.supply.AsksForLogical {
		server = server.WithWALLevel("logical")
	}
	if name != "" && !ownImage.MatchString(name) {
		return server
	}
	server.Image = images()[version]
	switch extended := extendedFrom(server.Image, images()[version+"-extended"]); {
	case extending.IsExtended(name):
		server.Image = extended
	case own == "":
		server.extended = extended
	}
	return server.With(declaredIn(resource)...)
}

func (s Server) libraries(settings map[string]setting) (mistakes kube.Mistakes) {
	for _, name := range []string{"shared_preload_libraries", "session_preload_libraries"} {
		for _, library := range extensions.Libraries(settings[name].value) {
			switch {
			// A path may lead to a volume, and so may a search path.
			case s.Image == nil || path.Base(library) != library || settings["dynamic_library_path"].value != "" || slices.Contains(s.Image.Libraries, library):
			case s.extended != nil && slices.Contains(s.extended.Libraries, library):
				mistakes.Add(settings[name].field, "only the extended image has the library %q; declare its extension on a database, or in spec.extensions", library)
			default:
				mistakes.Add(settings[name].field, "the image has no library %q%s", library, fixOrImage(library, s.Image.Libraries))
			}
		}
	}
	return mistakes
}

func fixOrImage(name string, present []string) string {
	return cmp.Or(kube.DidYouMean(kube.Nearest(name, present)), "; remove it, or give the cluster a spec.image that has it")
}

func (s Server) initdb(options v1.InitDB) kube.Mistakes {
	return append(s.Locale("spec.initdb.locale", options.Locale), encoding("spec.initdb.encoding", options.Encoding)...)
}

func encoding(field, name string) (mistakes kube.Mistakes) {
	if name != "" && catalog.Encoding(name) == "" {
		mistakes.Add(field, "%s is no encoding that a server can have%s", name, kube.DidYouMean(kube.Nearest(name, []string{"UTF8", "LATIN1", "SQL_ASCII"})))
	}
	return mistakes
}
