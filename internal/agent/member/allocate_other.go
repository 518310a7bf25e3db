//go:build !linux

package member

import "errors"

func allocate(string, int64) error { return errors.ErrUnsupported }
