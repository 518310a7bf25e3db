package member

import (
	"cmp"
	"crypto/rand"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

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

// newWALDir names one, after it has removed those to which no data directory links. None may be renamed meanwhile.
func (d DataDir) newWALDir() (string, error) {
	dirs, err := os.ReadDir(d.volume())
	if err != nil {
		return "", err
	}
	unused, _ := filepath.Glob(filepath.Join(d.walVolume(), walPrefix+"*"))
	for _, dir := range dirs {
		for _, name := range []string{"pg_wal", nextWAL} {
			target, err := os.Readlink(filepath.Join(d.volume(), dir.Name(), name))
			if errors.Is(err, fs.ErrPermission) && dir.Name() != "lost+found" {
				return "", err
			}
			unused = slices.DeleteFunc(unused, func(path string) bool { return path == target })
		}
	}
	for _, path := range unused {
		err = errors.Join(err, os.RemoveAll(path))
	}
	return filepath.Join(d.walVolume(), walPrefix+rand.Text()[:8]), err
}

// placeWAL moves the WAL to its volume. initdb, a restore and an upgrade leave it with the data. PostgreSQL must not be running.
func (d DataDir) placeWAL() error {
	if wal, err := os.Lstat(d.path("pg_wal")); err != nil || !wal.IsDir() || d.walVolume() == "" {
		return d.finishPlacingWAL()
	}
	target, err := d.newWALDir()
	if err != nil {
		return err
	}
	if err := copyDurably(d.path("pg_wal"), target); err != nil {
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

func copyDurably(from, to string) error {
	written := []string{filepath.Dir(to)}
	err := filepath.WalkDir(from, func(path string, entry fs.DirEntry, err error) error {
		if err != nil {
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
