package e2e

import (
	"encoding/json"
	"flag"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/pgsteady/pgsteady/internal/operator/check"
	"github.com/pgsteady/pgsteady/internal/postgres/parameters"
	"github.com/pgsteady/pgsteady/internal/testing/kubetest"
	"github.com/pgsteady/pgsteady/testenv"
)

var updateContents = flag.Bool("update-contents", false, "write deploy/images/contents.json anew, from a member of each version")

// imageContents asks a running member.
func (s site) imageContents(member string, major int) (image check.Image) {
	require.NoError(s.T, json.Unmarshal([]byte(s.sql(member, `
		SELECT json_agg(o ORDER BY name) FROM (SELECT name, schema, trusted, superuser, requires
			FROM pg_available_extension_versions JOIN pg_available_extensions USING (name) WHERE version = default_version) o`)), &image.Extensions))
	image.Libraries = strings.Fields(s.sql(member, `
		SELECT left(file, -3) FROM pg_config, pg_ls_dir(setting) file WHERE name = 'PKGLIBDIR' AND file LIKE '%.so' ORDER BY 1`))
	image.Locales = strings.Fields(s.shell(member, "locale -a"))
	image.Parameters = slices.DeleteFunc(strings.Fields(s.sql(member, "SELECT lower(name) FROM pg_settings ORDER BY 1")), func(name string) bool {
		_, isKnown := parameters.Lookup(major, name)
		return isKnown
	})
	return image
}

func TestPlanKnowsWhatTheImagesHold(t *testing.T) {
	inParallel(t)
	path, majors := kubetest.Root("deploy", "images", "contents.json"), []int{17}
	if testenv.Long() || *updateContents {
		majors = append(majors, 15)
	}
	text, err := os.ReadFile(path)
	require.NoError(t, err)
	var listed map[int]check.Image
	require.NoError(t, json.Unmarshal(text, &listed))
	for _, major := range majors {
		s := newSite(t)
		image := s.imageContents(s.start(fmt.Sprint("version: ", major)).Status.Primary, major)
		// A security fix can bring a parameter on any day, and only a release must have it.
		if !testenv.Long() && !*updateContents {
			image.Parameters = listed[major].Parameters
		}
		if !*updateContents {
			require.Equal(t, listed[major], image, "run this test with -update-contents")
		}
		listed[major] = image
	}
	if *updateContents {
		text, err = json.Marshal(listed)
		require.NoError(t, err)
		// An extension to a line.
		text = []byte(strings.NewReplacer(`{"name"`, "\n"+`{"name"`, `],"l`, "],\n\"l", `],"p`, "],\n\"p", `},"1`, "},\n\"1").Replace(string(text)) + "\n")
		require.NoError(t, os.WriteFile(path, text, 0o600))
	}
}
