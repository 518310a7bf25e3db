package extending

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/require"

	v1 "github.com/pgsteady/pgsteady/api/v1"
	"github.com/pgsteady/pgsteady/internal/protocol"
)

const (
	plain    = "registry.example/pgsteady-postgres:17-v1.0.0"
	extended = plain + suffix
)

func declaring(database, extension v1.SQLName) v1.InlineDatabase {
	return v1.InlineDatabase{Name: database, DatabaseSettings: v1.DatabaseSettings{Extensions: []v1.Extension{{Name: extension}}}}
}

// pass stores what a pass would, and describes it.
func (c *Cluster) pass() string {
	facts, image := c.Next()
	c.Pin, c.Applied, c.Image = protocol.Decode[Pin]([]byte(facts.Pinned)), facts.Status, image
	return fmt.Sprint(facts.Extended, facts.Configured, facts.Status)
}

func TestTheImageComesBeforeTheSettingsAndBothStay(t *testing.T) {
	c := Cluster{Pin: &Pin{}, Image: plain, Images: []string{plain}, IsServing: true}
	c.Databases = []v1.InlineDatabase{declaring("notes", "hstore")}
	require.Equal(t, "false [] []", c.pass())

	c.Databases = []v1.InlineDatabase{declaring("first", "pg_cron"), declaring("second", "pg_cron")}
	require.Equal(t, "true [] [{pg_cron WaitingForImage first}]", c.pass())
	c.Images = []string{extended, plain}
	require.Equal(t, "true [] [{pg_cron WaitingForImage first}]", c.pass())
	c.Images = []string{extended, extended + "@sha256:1"}
	require.Equal(t, "true [pg_cron] [{pg_cron WaitingForSettings first}]", c.pass())
	c.Running = map[string]string{"shared_preload_libraries": "pg_cron", "cron.database_name": "first"}
	require.Equal(t, "true [pg_cron] [{pg_cron Ready first}]", c.pass())

	c.Databases = c.Databases[1:]
	require.Equal(t, "true [pg_cron] [{pg_cron Ready first}]", c.pass(), "the data may still use it")
	c.Pin, c.Image = nil, extended
	require.Equal(t, "true [pg_cron] [{pg_cron Ready first}]", c.pass(), "lost pins come back")
	require.Equal(t, plain, c.Image)
}

func TestAnExtensionThatIsTakenBackInTimeLeavesNothing(t *testing.T) {
	c := Cluster{Pin: &Pin{}, Image: plain, Images: []string{plain}, IsServing: true, Listed: []v1.SQLName{"postgis"}}
	require.Equal(t, "true [] [{postgis WaitingForImage }]", c.pass())
	c.Listed = nil
	require.Equal(t, "false [] []", c.pass())
}

func TestWhatTheReleaseCouldNotInstallRestartsNothingUntilItIsAskedForAnew(t *testing.T) {
	c := Cluster{Image: plain, Images: []string{plain}, IsServing: true, Databases: []v1.InlineDatabase{declaring("maps", "postgis")}}
	for range 2 {
		require.Equal(t, "false [] []", c.pass())
		require.Equal(t, plain, c.Image)
	}
	c.Listed = []v1.SQLName{"postgis"}
	for range 2 {
		c.Image = plain // So it stays while the new image is checked.
		require.Equal(t, "true [] [{postgis WaitingForImage }]", c.pass())
		require.Empty(t, c.Image, "the release has no extended image, so today's default takes its place")
	}
	c.Image, c.Images = plain, []string{extended}
	c.pass()
	require.Equal(t, plain, c.Image, "and is then pinned, even under the same name")
}

func TestAnImageOfTheOwnersChoiceOnlyGetsTheSettings(t *testing.T) {
	c := Cluster{Pin: &Pin{}, Image: "mine", HasOwnImage: true, Images: []string{"mine"}, IsServing: true, Listed: []v1.SQLName{"wal2json", "vector"}}
	require.Equal(t, "false [vector wal2json] [{vector Ready } {wal2json WaitingForSettings }]", c.pass())
}
