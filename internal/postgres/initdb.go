package postgres

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
)

// NoHugePages is a setting for every private server. Where the node has huge pages and the pod has no limit
// for them, PostgreSQL can map some, and dies of a bus error when it first touches one.
const NoHugePages = "huge_pages=off"

var installation = regexp.MustCompile(`(?ms)^VERSION=(\d+).*^share_path=([^\n]+)`)

// Initdb runs that program without huge pages. Each setting is "name=value", and holds for its servers and
// in the new postgresql.conf.
func Initdb(ctx context.Context, program string, settings []string, args ...string) error {
	settings = append([]string{NoHugePages}, settings...)
	shown, err := Command(ctx, program, append([]string{"--show"}, args...)...).CombinedOutput()
	if err != nil {
		return Failure("initdb", err, string(shown))
	}
	found := installation.FindStringSubmatch(string(shown))
	if found == nil {
		return fmt.Errorf("%s --show names no version and no share_path", program)
	}
	var options []string
	if major, _ := strconv.Atoi(found[1]); major >= 16 {
		for _, setting := range settings {
			options = append(options, "--set="+setting)
		}
	} else {
		share, err := os.MkdirTemp("", "share")
		if err != nil {
			return err
		}
		defer func() { _ = os.RemoveAll(share) }()
		// Its probes for these two read no settings. If they die, it chooses 20 connections and 400 kB.
		if err := extendSample(found[2], share, append([]string{"max_connections=100", "shared_buffers=128MB"}, settings...)); err != nil {
			return err
		}
		options = []string{"-L", share}
	}
	_, err = Output(ctx, program, append(options, args...)...)
	return err
}

// extendSample mirrors the input files of initdb, with more lines in its template of postgresql.conf. Before
// PostgreSQL 16 there is no other way to give it a setting.
func extendSample(share, mirror string, settings []string) error {
	const sample = "postgresql.conf.sample"
	entries, listErr := os.ReadDir(share)
	text, readErr := os.ReadFile(filepath.Join(share, sample))
	failures := []error{listErr, readErr, os.WriteFile(filepath.Join(mirror, sample), fmt.Appendf(text, "\n%s\n", strings.Join(settings, "\n")), 0o600)}
	for _, entry := range entries {
		if entry.Name() != sample {
			failures = append(failures, os.Symlink(filepath.Join(share, entry.Name()), filepath.Join(mirror, entry.Name())))
		}
	}
	return errors.Join(failures...)
}
