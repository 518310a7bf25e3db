//go:build !linux

package testenv

import "syscall"

// These let the rest of the package compile. StartCluster refuses before it needs them.

func daemonAttributes(bool) *syscall.SysProcAttr { return nil }

func inNetwork(string, func() error) error { return checkHost() }
