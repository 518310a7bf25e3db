package member

import (
	"errors"
	"os"
	"syscall"
)

// allocate gives a file its blocks without writing them.
func allocate(path string, bytes int64) error {
	file, err := os.OpenFile(path, os.O_CREATE|os.O_WRONLY, 0o600)
	if err != nil {
		return err
	}
	return errors.Join(syscall.Fallocate(int(file.Fd()), 0, 0, bytes), file.Close())
}
