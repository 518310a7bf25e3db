package member

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/pgsteady/pgsteady/internal/agent/inpod"
	"github.com/pgsteady/pgsteady/internal/postgres"
)

// divergedDir, on the volume, has a directory of WAL for each rewind that undid a transaction. Only a
// person removes them.
const divergedDir = "diverged"

// fork is where a member's history leaves the primary's.
type fork struct {
	timeline uint32
	position uint64
}

// SaveDiverged keeps the WAL that pg_rewind would discard, given its arguments, if a transaction ended there.
func (d DataDir) SaveDiverged(ctx context.Context, rewindArgs []string) error {
	// Patroni tries a rewind only once, and status already asks for a larger volume.
	for d.lacksRoomForBacklog() && ctx.Err() == nil {
		inpod.Pause(ctx, surveyPeriod)
	}
	if err := d.saveBacklog(ctx); err != nil {
		slog.Warn("cannot save the WAL that has yet to be archived", "error", err)
	}
	at, err := findFork(ctx, rewindArgs)
	if err != nil || at == (fork{}) {
		return err
	}
	target := DataDir(filepath.Join(d.volume(), divergedDir, fmt.Sprintf("%08X-%016X", at.timeline, at.position)))
	if !target.isAbsent() {
		return nil // An interrupted rewind may have changed the WAL since.
	}
	files, hasTransactions, err := d.walBeyond(ctx, at)
	if err != nil || !hasTransactions {
		return err
	}
	slog.Info("saving the WAL that the primary lacks", "path", target)
	return target.build(func(dir string) error {
		failures := []error{os.MkdirAll(dir, 0o700)}
		for _, name := range files {
			failures = append(failures, postgres.CopyFile(d.path("pg_wal", name), filepath.Join(dir, name), 0o600), postgres.Sync(filepath.Join(dir, name)))
		}
		return errors.Join(append(failures, postgres.Sync(dir, d.volume()))...)
	})
}

var forkMessage = regexp.MustCompile(`servers diverged at WAL location (\S+) on timeline (\d+)`)

// findFork ends a dry run as soon as that has named the fork. It returns the zero fork if there is none.
func findFork(ctx context.Context, rewindArgs []string) (fork, error) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	rewind := postgres.Command(ctx, "pg_rewind", append([]string{"--dry-run"}, rewindArgs...)...)
	messages, err := rewind.StderrPipe()
	if err == nil {
		err = rewind.Start()
	}
	if err != nil {
		return fork{}, fmt.Errorf("starting pg_rewind: %w", err)
	}
	var said strings.Builder
	for lines := bufio.NewScanner(io.TeeReader(messages, &said)); lines.Scan(); {
		if found := forkMessage.FindStringSubmatch(lines.Text()); found != nil {
			cancel()
			_ = rewind.Wait()
			position, err := postgres.ParseLSN(found[1])
			timeline, _ := strconv.ParseUint(found[2], 10, 32)
			return fork{uint32(timeline), position}, err
		}
	}
	if err := rewind.Wait(); err != nil {
		return fork{}, postgres.Failure("pg_rewind", err, said.String())
	}
	return fork{}, nil
}

// walBeyond names the segments from a fork on, and the history files that a recovery needs with them.
func (d DataDir) walBeyond(ctx context.Context, at fork) (files []string, hasTransactions bool, err error) {
	control, err := d.readControl(ctx)
	if err != nil {
		return nil, false, err
	}
	segments, err := d.segments(control.SegmentSize())
	if err != nil {
		return nil, false, err
	}
	byTimeline := map[uint32][]string{}
	for _, s := range segments {
		if s.timeline >= at.timeline && s.position+control.SegmentSize() > at.position {
			files, byTimeline[s.timeline] = append(files, s.name), append(byTimeline[s.timeline], s.name)
		}
	}
	for _, names := range byTimeline {
		last, err := d.lastRecordIn(ctx, names[0], names[len(names)-1], "--rmgr=Transaction")
		hasTransactions = hasTransactions || err != nil || last >= at.position
	}
	histories, _ := filepath.Glob(d.path("pg_wal", "*.history"))
	for _, path := range histories {
		files = append(files, filepath.Base(path))
	}
	return files, hasTransactions, nil
}

// diverged is the path of the saved WAL, or "" if there is none.
func (d DataDir) diverged() string {
	dir := filepath.Join(d.volume(), divergedDir)
	saved, _ := os.ReadDir(dir)
	if slices.ContainsFunc(saved, func(entry os.DirEntry) bool { return !strings.HasSuffix(entry.Name(), partialSuffix) }) {
		return dir
	}
	return ""
}
