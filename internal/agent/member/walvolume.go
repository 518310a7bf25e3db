package member

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"github.com/pgsteady/pgsteady/internal/postgres"
	"github.com/pgsteady/pgsteady/internal/protocol"
)

// A volume can hold several data directories, and they are renamed. So on a WAL volume each has a
// directory with a random name, to which its pg_wal links.

const (
	walPrefix = "wal-"
	// The two names under which pg_wal and its successor change places.
	nextWAL, formerWAL = "pg_wal.next", "pg_wal.former"
)

func (d DataDir) volume() string { return filepath.Dir(string(d)) }

// walVolume is "" for a member that has none.
func (d DataDir) walVolume() string {
	dir := filepath.Join(filepath.Dir(d.volume()), filepath.Base(protocol.WALDir))
	if _, err := os.Stat(dir); errors.Is(err, fs.ErrNotExist) {
		return ""
	}
	return dir
}

// linkedWAL is "" unless pg_wal leads to a directory of ours.
func (d DataDir) linkedWAL() string {
	if target, _ := os.Readlink(d.path("pg_wal")); filepath.Dir(target) == d.walVolume() && strings.HasPrefix(filepath.Base(target), walPrefix) {
		return target
	}
	return ""
}

// remove deletes a data directory with its WAL.
func (d DataDir) remove() error {
	if err := os.RemoveAll(d.linkedWAL()); err != nil {
		return err
	}
	return os.RemoveAll(string(d))
}

// newWALDir names one.
func (d DataDir) newWALDir() (string, error) {
	return filepath.Join(d.walVolume(), walPrefix+rand.Text()[:8]), d.removeUnlinkedWAL()
}

// removeUnlinkedWAL removes the directories to which no data directory links, as after a person has removed one. No copy may be under way.
func (d DataDir) removeUnlinkedWAL() error {
	unlinked, _ := filepath.Glob(filepath.Join(d.walVolume(), walPrefix+"*"))
	dirs, err := os.ReadDir(d.volume())
	if err != nil {
		return err
	}
	for _, dir := range dirs {
		for _, name := range []string{"pg_wal", nextWAL} {
			target, err := os.Readlink(filepath.Join(d.volume(), dir.Name(), name))
			isNoLink := errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.EINVAL) || errors.Is(err, syscall.ENOTDIR)
			if err != nil && !isNoLink && dir.Name() != "lost+found" {
				return err
			}
			unlinked = slices.DeleteFunc(unlinked, func(path string) bool { return path == target })
		}
	}
	if now, err := os.ReadDir(d.volume()); !slices.EqualFunc(dirs, now, func(a, b fs.DirEntry) bool { return a.Name() == b.Name() }) {
		return err // One that was renamed meanwhile may have been missed.
	}
	for _, path := range unlinked {
		err = errors.Join(err, os.RemoveAll(path))
	}
	return err
}

// placeWAL moves the WAL to its volume. initdb, a restore and an upgrade leave it with the data. PostgreSQL must not be running.
func (d DataDir) placeWAL(ctx context.Context) error {
	if wal, err := os.Lstat(d.path("pg_wal")); err != nil || !wal.IsDir() || d.walVolume() == "" {
		return d.finishPlacingWAL()
	}
	target, err := d.newWALDir()
	if err != nil {
		return err
	}
	if err := copyDurably(d.path("pg_wal"), target, d.recycled(ctx)); err != nil {
		return errors.Join(err, os.RemoveAll(target))
	}
	if err := cmp.Or(os.RemoveAll(d.path(nextWAL)), os.Symlink(target, d.path(nextWAL)), postgres.Sync(string(d))); err != nil {
		return err
	}
	if err := os.Rename(d.path("pg_wal"), d.path(formerWAL)); err != nil {
		return errors.Join(err, os.Remove(d.path(nextWAL)))
	}
	return d.finishPlacingWAL()
}

// finishPlacingWAL does nothing unless placeWAL has set the old directory aside.
func (d DataDir) finishPlacingWAL() error {
	if !d.has(formerWAL) {
		return nil
	}
	if err := os.Rename(d.path(nextWAL), d.path("pg_wal")); err != nil && !d.has("pg_wal") {
		return err
	}
	if err := postgres.Sync(string(d)); err != nil {
		return err
	}
	return os.RemoveAll(d.path(formerWAL))
}

// recycled lists the segments that are there for future use. They may be more than the WAL volume takes.
func (d DataDir) recycled(ctx context.Context) []string {
	control, err := d.readControl(ctx)
	if err != nil {
		return nil
	}
	inUse, err := d.segments(control.SegmentSize())
	all, _ := filepath.Glob(d.path("pg_wal", strings.Repeat("[0-9A-F]", 24)))
	return slices.DeleteFunc(all, func(path string) bool {
		return err != nil || slices.ContainsFunc(inUse, func(s segment) bool { return s.name == filepath.Base(path) })
	})
}

func copyDurably(from, to string, without []string) error {
	written := []string{filepath.Dir(to)}
	err := filepath.WalkDir(from, func(path string, entry fs.DirEntry, err error) error {
		if err != nil || slices.Contains(without, path) {
			return err
		}
		copied := to + strings.TrimPrefix(path, from)
		if written = append(written, copied); entry.IsDir() {
			return os.Mkdir(copied, 0o700)
		}
		return postgres.CopyFile(path, copied, 0o600)
	})
	return cmp.Or(err, postgres.Sync(written...))
}
