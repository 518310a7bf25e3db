package testenv

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"syscall"
	"time"
)

// machineCache holds what root installs for other users, and what exists once per machine.
const machineCache = "/var/cache/pgsteady"

func cachePath(elem ...string) (string, error) {
	dir, err := os.UserCacheDir()
	if err != nil {
		return "", fmt.Errorf("finding the cache directory: %w", err)
	}
	return filepath.Join(append([]string{dir, "pgsteady"}, elem...)...), nil
}

// lock takes a lock that holds across processes, and that a killed holder releases.
func lock(ctx context.Context, name string) (unlock func(), err error) {
	path, err := cachePath("locks", name)
	if err != nil {
		return nil, err
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		return nil, err
	}
	file, err := os.OpenFile(path, os.O_CREATE|os.O_RDWR, 0o600)
	if err != nil {
		return nil, err
	}
	unlock = func() { _ = file.Close() }
	err = await(ctx, "the lock "+path, 30*time.Minute, func(context.Context) error {
		return syscall.Flock(int(file.Fd()), syscall.LOCK_EX|syscall.LOCK_NB)
	})
	if err != nil {
		unlock()
		return nil, err
	}
	return unlock, nil
}

// installOnce has install fill dir, unless that was done before. Conda
// environments cannot be renamed into place, so a marker tells a complete
// directory from an interrupted one.
func installOnce(ctx context.Context, dir string, install func() error) error {
	marker := filepath.Join(dir, ".complete")
	if exists(marker) {
		return nil
	}
	unlock, err := lock(ctx, "install-"+filepath.Base(dir))
	if err != nil {
		return err
	}
	defer unlock()
	if exists(marker) {
		return nil
	}
	if err := os.RemoveAll(dir); err != nil {
		return err
	}
	if err := os.MkdirAll(filepath.Dir(dir), 0o755); err != nil {
		return err
	}
	progress("Installing %s", dir)
	if err := install(); err != nil {
		return fmt.Errorf("installing %s: %w", filepath.Base(dir), err)
	}
	return os.WriteFile(marker, nil, 0o644)
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}
