package postgres

import (
	"cmp"
	"crypto/rand"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
)

// Sync returns once these files or directories are on the disk.
func Sync(paths ...string) error {
	for _, path := range paths {
		file, err := os.Open(path)
		if err != nil {
			return err
		}
		if err := errors.Join(file.Sync(), file.Close()); err != nil {
			return err
		}
	}
	return nil
}

// WriteFile writes a private file, and its directory if need be. A reader sees the old content or the new, also after a crash.
func WriteFile(path, content string) error {
	next := filepath.Join(filepath.Dir(path), "."+rand.Text())
	defer func() { _ = os.Remove(next) }()
	if err := cmp.Or(os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(next, []byte(content), 0o600), Sync(next)); err != nil {
		return err
	}
	return cmp.Or(os.Rename(next, path), Sync(filepath.Dir(path)))
}

// CopyFile does not wait for the disk.
func CopyFile(from, to string, mode fs.FileMode) error {
	source, err := os.Open(from)
	if err != nil {
		return err
	}
	defer func() { _ = source.Close() }()
	copied, err := os.OpenFile(to, os.O_CREATE|os.O_WRONLY|os.O_TRUNC, mode)
	if err != nil {
		return err
	}
	_, err = io.Copy(copied, source)
	return errors.Join(err, copied.Close())
}
