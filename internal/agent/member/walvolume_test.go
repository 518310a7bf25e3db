//go:build linux

package member

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/pgsteady/pgsteady/internal/protocol"
)

// withWALVolume is a member's two volumes, both empty.
func (f fixture) withWALVolume() DataDir {
	root := f.TempDir()
	require.NoError(f, os.Mkdir(filepath.Join(root, "wal"), 0o700))
	require.NoError(f, os.Mkdir(filepath.Join(root, "data"), 0o700))
	return DataDir(filepath.Join(root, "data", f.emptyVolume().version()))
}

func (f fixture) walDirs(data DataDir) []string {
	dirs, err := filepath.Glob(filepath.Join(data.walVolume(), "*"))
	require.NoError(f, err)
	return dirs
}

func TestTheWALGoesToItsVolumeWhereverThatIsInterrupted(t *testing.T) {
	someVersion(t, func(f fixture) {
		data := f.withWALVolume()
		require.NoError(f, data.initialize(f.Context(), "UTF8", "C"))
		running := f.start(data)
		running.commit()
		running.crash()
		before, size := data.Inspect(f.Context()), data.size()
		require.Equal(f, protocol.VolumeData, before.Content)

		half := filepath.Join(data.walVolume(), walPrefix+"half")
		f.write(filepath.Join(half, "segment"), nil)
		recycled := data.path("pg_wal", "0000000100000000000000FE")
		f.write(recycled, make([]byte, 8192))
		require.NoError(f, data.placeWAL(f.Context()))
		require.NoFileExists(f, recycled)
		require.Equal(f, []string{data.linkedWAL()}, f.walDirs(data))

		for _, isLinked := range []bool{false, true} {
			f.write(data.path(formerWAL, "segment"), nil)
			if !isLinked {
				require.NoError(f, os.Rename(data.path("pg_wal"), data.path(nextWAL)))
			}
			require.NoError(f, data.finishPlacingWAL())
			require.NoDirExists(f, data.path(formerWAL))
			require.Equal(f, before, data.Inspect(f.Context()))
		}
		require.Equal(f, size, data.size())
		require.Equal(f, "500", f.start(data).sql("SELECT count(*) FROM rows"))
	})
}

func TestEachDataDirectoryKeepsItsWALForAsLongAsItStays(t *testing.T) {
	someVersion(t, func(f fixture) {
		source, data := f.start(f.newDatabase()).address("pgsteady_replication", "postgres"), f.withWALVolume()
		var wal []string
		for _, superseded := range []bool{false, true} {
			require.NoError(f, data.Clone(f.Context(), source))
			wal = append(wal, data.linkedWAL())
			require.NoError(f, data.SetAside(superseded))
		}
		require.NoError(f, data.Clone(f.Context(), source))
		require.ElementsMatch(f, append(wal, data.linkedWAL()), f.walDirs(data))
		data.removeSuperseded()
		require.ElementsMatch(f, []string{wal[0], data.linkedWAL()}, f.walDirs(data))
		require.NoError(f, os.RemoveAll(data.kept()))
		require.NoError(f, data.removeUnlinkedWAL())
		require.Equal(f, []string{data.linkedWAL()}, f.walDirs(data))

		require.NoError(f, os.RemoveAll(data.linkedWAL()))
		require.Equal(f, protocol.VolumeUnreadable, data.Inspect(f.Context()).Content, "data without its WAL must not lead")
	})
}
