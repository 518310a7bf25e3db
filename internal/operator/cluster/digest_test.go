package cluster

import (
	"maps"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"

	"github.com/pgsteady/pgsteady/internal/operator/cluster/pins"
	"github.com/pgsteady/pgsteady/internal/operator/cluster/upgrade"
	"github.com/pgsteady/pgsteady/internal/protocol"
)

var digestA, digestB = "sha256:" + strings.Repeat("a", 64), "sha256:" + strings.Repeat("b", 64)

func templateImage(image string) edit {
	return func(o *Observed) {
		o.StatefulSet.Spec.Template.Spec.Containers = []corev1.Container{{Name: "postgres", Image: image}}
	}
}

func runs(ordinal int, image, imageID string) edit {
	return func(o *Observed) {
		o.Pods[ordinal].Spec.Containers = []corev1.Container{{Name: "postgres", Image: image}}
		o.Pods[ordinal].Status.ContainerStatuses = []corev1.ContainerStatus{{Name: "a-sidecar", ImageID: "db@" + digestB}, {Name: "postgres", ImageID: imageID}}
	}
}

func allRun(image, imageID string) edit {
	return func(o *Observed) {
		pin("image", image)(o)
		templateImage(image)(o)
		for ordinal := range o.Pods {
			runs(ordinal, image, imageID)(o)
		}
	}
}

// learnt stores what the next pass would, as the rules do.
func learnt(o *Observed) {
	resolved := StateOf(o).nextPins().Resolved
	pin("resolved", protocol.Encode(resolved))(o)
	o.StatefulSet.Annotations = map[string]string{pins.CopyAnnotation: protocol.Encode(new(maps.Clone(o.configMaps["shop-pins"].Data)))}
	templateImage(resolved.Image + "@" + resolved.Digest)(o)
	template("by-digest")(o)
}

func TestADigestIsPinnedOnlyIfEveryNodeCanPullIt(t *testing.T) {
	pulled := allRun("db:17", "docker.io/library/db@"+digestA)
	for name, test := range map[string]struct {
		edits []edit
		want  string
	}{
		"a short name":                    {[]edit{pulled}, digestA},
		"a port and no tag":               {[]edit{allRun("registry.example:5000/db", "registry.example:5000/db@"+digestA)}, digestA},
		"Docker's spelling":               {[]edit{allRun("team/db:17", "docker-pullable://team/db@"+digestA)}, digestA},
		"pods that are held":              {[]edit{pulled, template("new")}, digestA},
		"a webhook that adds the digest":  {[]edit{pulled, runs(1, "db:17@"+digestA, "db@"+digestA)}, digestA},
		"a tag that has moved since":      {[]edit{pulled, learnt, runs(1, "db:17", "db@"+digestB)}, digestA},
		"a name with a digest":            {[]edit{allRun("db@"+digestA, "db@"+digestA)}, ""},
		"an image with only an id":        {[]edit{allRun("db:17", digestA)}, ""},
		"an image that was imported":      {[]edit{allRun("db:17", "docker.io/library/import-2026-03-02@"+digestA)}, ""},
		"a digest for each architecture":  {[]edit{pulled, runs(2, "db:17", "db@"+digestB)}, ""},
		"a webhook that rewrites pods":    {[]edit{pulled, runs(0, "mirror.example/db:17", "mirror.example/db@"+digestA)}, ""},
		"one that rewrites the template":  {[]edit{pulled, templateImage("mirror.example/db:17")}, ""},
		"a member with the last image":    {[]edit{pulled, runs(0, "db:16", "db@"+digestA)}, ""},
		"a member that does not serve":    {[]edit{pulled, func(o *Observed) { o.Pods[1].Status.Conditions = nil }}, ""},
		"a member with no pod":            {[]edit{pulled, noPod(2)}, ""},
		"no data yet":                     {[]edit{pulled, pin("initialized", "")}, ""},
		"a template that has no revision": {[]edit{pulled, unseen}, ""},
		"a major upgrade":                 {[]edit{pulled, learnt, version("18"), pin("version", "15"), pinned(upgrade.State{Member: "shop-1", Claim: "claim"}), jobEnded("upgrade", batchv1.JobComplete, "")}, ""},
	} {
		t.Run(name, func(t *testing.T) {
			var got string
			if resolved := StateOf(observed(test.edits...)).nextPins().Resolved; resolved != nil {
				got = resolved.Digest
			}
			require.Equal(t, test.want, got)
		})
	}
}

func TestAPodThatLacksOnlyTheDigestIsNotOutdated(t *testing.T) {
	pulled := allRun("db:17", "db@"+digestA)
	for name, test := range map[string]struct {
		edits    []edit
		outdated bool
	}{
		"the digest":              {[]edit{pulled, learnt}, false},
		"it was outdated before":  {[]edit{pulled, template("new"), learnt}, true},
		"the digest and a change": {[]edit{pulled, learnt, requested}, true},
		"another digest":          {[]edit{pulled, learnt, templateImage("db:17@" + digestB)}, true},
	} {
		o := observed(test.edits...)
		require.Equal(t, test.outdated, StateOf(o).Rollout.IsOutdated(o.Pods[0]), name)
	}
}
