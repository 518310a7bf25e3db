//go:build linux

package member

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/pgsteady/pgsteady/internal/operator/cluster/startup"
	"github.com/pgsteady/pgsteady/internal/postgres"
	"github.com/pgsteady/pgsteady/internal/protocol"
)

const segmentSize = 16 << 20

func (f fixture) inspectData(data DataDir) protocol.VolumeReport {
	f.Helper()
	report := data.Inspect(f.Context())
	require.Equal(f, protocol.VolumeData, report.Content, report.Problem)
	return report
}

func (f fixture) checkpointOf(data DataDir) uint64 {
	control, err := data.readControl(f.Context())
	require.NoError(f, err)
	position, err := postgres.ParseLSN(control["Latest checkpoint location"])
	require.NoError(f, err)
	return position
}

func segmentAt(data DataDir, position uint64) string {
	return data.path("pg_wal", fmt.Sprintf("%08X%08X%08X", 1, position>>32, uint32(position)/segmentSize))
}

func TestInspectionFindsTheEndOfTheWAL(t *testing.T) {
	eachVersion(t, func(f fixture) {
		data := f.newDatabase()

		f.run("after a clean shutdown", func(f fixture) {
			server := f.start(data)
			systemID := server.sql("SELECT system_identifier FROM pg_control_system()")
			server.commit()
			server.shutDown()
			require.Equal(f, protocol.VolumeReport{
				Content: protocol.VolumeData, SystemID: systemID, Timeline: 1, LastRecord: f.checkpointOf(data), WasPrimary: true,
			}, f.inspectData(data))
		})

		f.run("after a crash, beyond the checkpoint's segment and before recycled ones", func(f fixture) {
			server := f.start(data)
			for range 3 {
				server.commit()
				server.sql("SELECT pg_switch_wal()")
			}
			server.sql("CHECKPOINT; SELECT pg_switch_wal()")
			committed := server.commit()
			server.crash()
			require.Less(f, f.checkpointOf(data)/segmentSize, committed/segmentSize)
			require.FileExists(f, segmentAt(data, committed+segmentSize))

			report := f.inspectData(data)
			require.Greater(f, report.LastRecord, committed)
			require.Equal(f, committed/segmentSize, report.LastRecord/segmentSize)
			require.Contains(f, f.start(data).log(), fmt.Sprintf("redo done at 0/%X", report.LastRecord), "recovery must agree")
		})

		f.run("among segments that were zeroed for the future", func(f fixture) {
			want := f.inspectData(data)
			// So many that one of them comes first in the directory, whatever its order.
			for ahead := range uint64(200) {
				segment := segmentAt(data, want.LastRecord+(10+ahead)*segmentSize)
				f.write(segment, nil)
				require.NoError(f, os.Truncate(segment, segmentSize))
				f.Cleanup(func() { require.NoError(f, os.Remove(segment)) })
			}
			require.Equal(f, want, f.inspectData(data))
		})

		f.run("when the last record ends in a later segment, or is torn", func(f fixture) {
			server := f.start(data)
			server.commit()
			// Only the commit after it makes PostgreSQL write all of this record.
			end := server.position("pg_logical_emit_message(true, 'long', repeat('x', 17 << 20))")
			server.crash()
			whole := f.inspectData(data).LastRecord
			require.GreaterOrEqual(f, whole, end)

			segment, err := os.ReadFile(segmentAt(data, end))
			require.NoError(f, err)
			clear(segment[end%segmentSize:])
			f.write(segmentAt(data, end), segment)
			long := f.inspectData(data).LastRecord
			require.InDelta(f, end-17<<20, long, 100<<10, "the long record starts there")

			require.NoError(f, os.Remove(segmentAt(data, end)))
			require.Less(f, f.inspectData(data).LastRecord, long)
		})
	})
}

func TestTheMostAdvancedOfRealVolumesLeads(t *testing.T) {
	eachVersion(t, func(f fixture) {
		primary := f.start(f.newDatabase())
		neverStarted := f.emptyVolume()
		require.NoError(f, neverStarted.Clone(f.Context(), primary.address("pgsteady_replication", "postgres")))
		replica := f.startReplicaOf(primary)
		primary.commit()
		replica.catchUpWith(primary)
		replica.crash()
		primary.sql("SELECT pg_switch_wal()")
		primary.commit()
		primary.crash()

		leader := func() string {
			var cluster startup.Cluster
			for name, data := range map[string]DataDir{"primary": primary.data, "replica": replica.data, "clone": neverStarted} {
				cluster.Members = append(cluster.Members, startup.Member{Name: name, Report: new(f.inspectData(data))})
			}
			return startup.Decide(cluster).Allowed.Member
		}
		require.Equal(f, "primary", leader(), "the replica missed a commit")
		require.True(f, f.inspectData(primary.data).WasPrimary)
		require.False(f, f.inspectData(replica.data).WasPrimary)
		require.False(f, f.inspectData(neverStarted).WasPrimary)

		// The slow checkpoint after a promotion leaves the old timeline in pg_control.
		replica = f.start(replica.data)
		replica.sql("SELECT pg_promote()")
		replica.crash()
		promoted := f.inspectData(replica.data)
		require.EqualValues(f, 2, promoted.Timeline)
		require.Less(f, promoted.LastRecord, f.inspectData(primary.data).LastRecord)
		require.Equal(f, "replica", leader(), "it has the higher timeline")
	})
}

func TestADamagedDirectoryIsUnreadable(t *testing.T) {
	eachVersion(t, func(f fixture) {
		data := f.newDatabase()
		healthy := f.inspectData(data)
		control, segment := data.path("global", "pg_control"), segmentAt(data, healthy.LastRecord)
		for name, test := range map[string]struct {
			file    string
			damage  func([]byte) []byte
			problem string
		}{
			"an empty pg_control":         {control, func([]byte) []byte { return nil }, "pg_control"},
			"a flipped bit in pg_control": {control, func(b []byte) []byte { b[0] ^= 1; return b }, "pg_control is damaged"},
			"zeroed WAL":                  {segment, func(b []byte) []byte { clear(b); return b }, "no WAL record"},
			"WAL without its checkpoint": {
				segment, func(b []byte) []byte { clear(b[healthy.LastRecord%segmentSize:]); return b }, "before its last checkpoint",
			},
		} {
			f.run(name, func(f fixture) {
				original, err := os.ReadFile(test.file)
				require.NoError(f, err)
				defer f.write(test.file, original)
				f.write(test.file, test.damage(append([]byte(nil), original...)))
				report := data.Inspect(f.Context())
				require.Equal(f, protocol.VolumeUnreadable, report.Content)
				require.Contains(f, report.Problem, test.problem)
			})
		}

		f.run("a pg_waldump that is killed halfway", func(f fixture) {
			programs := f.TempDir()
			script := "#!/bin/sh\necho 'rmgr: XLOG len (rec/tot): 1/1, tx: 0, lsn: 9/00000028, prev 0/0'\nkill -KILL $$\n"
			require.NoError(f, os.WriteFile(filepath.Join(programs, "pg_waldump"), []byte(script), 0o700))
			f.Setenv("PATH", programs+":"+os.Getenv("PATH"))
			require.Contains(f, data.Inspect(f.Context()).Problem, "pg_waldump: signal: killed")
		})

		f.run("an interrupted inspection", func(f fixture) {
			ctx, cancel := context.WithCancel(f.Context())
			cancel()
			require.Equal(f, protocol.VolumeUnreadable, data.Inspect(ctx).Content)
		})
	})
}

func TestAVolumeIsEmptyOnlyIfNothingOnItCouldBeData(t *testing.T) {
	f := newFixture(t, 15)
	for file, want := range map[string]protocol.VolumeContent{
		"lost+found/#12":        protocol.VolumeEmpty,
		".snapshot/hourly":      protocol.VolumeEmpty,
		"15.partial/PG_VERSION": protocol.VolumeEmpty,
		"15/PG_VERSION":         protocol.VolumeUnreadable,
		"15":                    protocol.VolumeUnreadable,
		"14/PG_VERSION":         protocol.VolumeUnreadable,
		"15.failed/PG_VERSION":  protocol.VolumeUnreadable,
		"pgdata/PG_VERSION":     protocol.VolumeUnreadable,
		"dump.sql":              protocol.VolumeUnreadable,
	} {
		f.run(file, func(f fixture) {
			data := f.emptyVolume()
			f.write(filepath.Join(filepath.Dir(string(data)), file), []byte("15\n"))
			report := data.Inspect(f.Context())
			require.Equal(f, want, report.Content)
			require.Equal(f, want == protocol.VolumeUnreadable, report.Problem != "", report.Problem)
		})
	}

	data := f.emptyVolume()
	require.Equal(t, protocol.VolumeEmpty, data.Inspect(t.Context()).Content, "a new volume")
	require.NoError(t, os.Mkdir(string(data), 0o700))
	require.Equal(t, protocol.VolumeEmpty, data.Inspect(t.Context()).Content, "an empty directory")
	require.NoError(t, os.Chmod(string(data), 0))
	require.Equal(t, protocol.VolumeUnreadable, data.Inspect(t.Context()).Content, "a directory that it may not read")
	require.Equal(t, protocol.VolumeUnreadable, DataDir(filepath.Join(t.TempDir(), "missing", "15")).Inspect(t.Context()).Content, "no volume")
}
