//go:build !linux

package member

import "errors"

func denyNetwork() error { return errors.ErrUnsupported }
