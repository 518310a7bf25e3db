//go:build linux

package member

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/jackc/pgx/v5"
	"github.com/stretchr/testify/require"

	"github.com/pgsteady/pgsteady/internal/protocol"
)

func TestALineageIncludesOnlyWhatLiesOnItsWay(t *testing.T) {
	lineage := Lineage{SystemID: "7", Timeline: 12, Position: 1 << 34, History: "1\t0/3000\tno recovery target\n\n11\t1/0\tno recovery target\n"}
	volume := func(timeline uint32, lastRecord uint64, wasPrimary bool) protocol.VolumeReport {
		return protocol.VolumeReport{Content: protocol.VolumeData, SystemID: "7", Timeline: timeline, LastRecord: lastRecord, WasPrimary: wasPrimary}
	}
	for name, test := range map[string]struct {
		volume protocol.VolumeReport
		want   bool
	}{
		"a replica on the timeline":   {volume(12, 1<<33, false), true},
		"one ahead of the primary":    {volume(12, 1<<34, false), false},
		"another primary on it":       {volume(12, 1<<33, true), false},
		"before a fork":               {volume(1, 0x2FFF, true), true},
		"a record at the fork":        {volume(1, 0x3000, true), false},
		"before a later fork":         {volume(11, 1<<32-1, false), true},
		"an abandoned timeline":       {volume(2, 1, false), false},
		"a later timeline":            {volume(13, 1, false), false},
		"another database":            {protocol.VolumeReport{Content: protocol.VolumeData, SystemID: "8", Timeline: 12}, false},
		"a volume that is unreadable": {protocol.VolumeReport{Content: protocol.VolumeUnreadable, SystemID: "7", Timeline: 12}, false},
	} {
		require.Equal(t, test.want, lineage.Includes(test.volume), name)
	}
}

func (s *server) lineage() (lineage Lineage) {
	connection, err := pgx.Connect(s.Context(), s.address("postgres", "postgres"))
	require.NoError(s, err)
	defer connection.Close(s.Context())
	require.NoError(s, connection.QueryRow(s.Context(), readLineage).Scan(&lineage.SystemID, &lineage.Timeline, &lineage.Position, &lineage.History))
	return lineage
}

func TestAFormerPrimaryIsIncludedUntilItCommitsBeyondTheFork(t *testing.T) {
	someVersion(t, func(f fixture) {
		old := f.start(f.newDatabase())
		successor := f.startReplicaOf(old)
		old.commit()
		successor.catchUpWith(old)
		old.shutDown()
		successor.sql("SELECT pg_promote()")
		successor.sql("CHECKPOINT")
		lineage := successor.lineage()
		require.True(f, lineage.Includes(f.inspectData(old.data)), "%+v", lineage)

		old = f.start(old.data)
		old.commit()
		old.crash()
		require.False(f, lineage.Includes(f.inspectData(old.data)))
	})
}

func TestSettingAsideDestroysOnlyWhatThePrimaryHas(t *testing.T) {
	const data, superseded, kept = "17", "17" + supersededSuffix, "17" + keptSuffix
	for name, test := range map[string]struct {
		included, tooLarge bool
		earlier, refusal   string
		// want gives each directory's content.
		want map[string]string
	}{
		"included":                      {included: true, want: map[string]string{superseded: "now"}},
		"included, a second time":       {included: true, earlier: superseded, want: map[string]string{superseded: "now"}},
		"included, beside kept data":    {included: true, earlier: kept, want: map[string]string{superseded: "now", kept: "earlier"}},
		"included, and in the way":      {included: true, tooLarge: true, want: map[string]string{}},
		"the only copy":                 {want: map[string]string{kept: "now"}},
		"the only copy, a second time":  {earlier: kept, refusal: "earlier rebuild", want: map[string]string{data: "now", kept: "earlier"}},
		"the only copy, and in the way": {tooLarge: true, refusal: "no room", want: map[string]string{data: "now"}},
	} {
		t.Run(name, func(t *testing.T) {
			f, volume := fixture{T: t}, t.TempDir()
			dir := DataDir(filepath.Join(volume, data))
			f.write(dir.path("content"), []byte("now"))
			if test.earlier != "" {
				f.write(filepath.Join(volume, test.earlier, "content"), []byte("earlier"))
			}
			if test.tooLarge {
				// A file with a hole has a size, and takes no room.
				free, err := dir.room()
				require.NoError(t, err)
				f.write(dir.path("table"), nil)
				require.NoError(t, os.Truncate(dir.path("table"), 2*free))
			}
			if err := dir.SetAside(test.included); test.refusal == "" {
				require.NoError(t, err)
			} else {
				require.ErrorIs(t, err, errNeedsPerson)
				require.ErrorContains(t, err, test.refusal)
			}
			entries, err := os.ReadDir(volume)
			require.NoError(t, err)
			got := map[string]string{}
			for _, entry := range entries {
				content, err := os.ReadFile(filepath.Join(volume, entry.Name(), "content"))
				require.NoError(t, err)
				got[entry.Name()] = string(content)
			}
			require.Equal(t, test.want, got)
		})
	}
}
