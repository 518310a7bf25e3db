package testenv

import (
	"errors"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"
)

// PodLogs keeps the logs of containers open, so that they can be read after the kubelet has deleted them.
// It needs neither the API server nor a running node.
type PodLogs struct {
	patterns []string
	logs     []podLog
}

type podLog struct {
	pod  string
	file *os.File
	info os.FileInfo
}

// PodLogs returns an empty collection for the pods of some namespaces.
func (c *Cluster) PodLogs(namespaces ...string) *PodLogs {
	var l PodLogs
	for _, n := range c.nodes {
		for _, namespace := range namespaces {
			l.patterns = append(l.patterns, filepath.Join(n.podLogs(), namespace+"_*", "*", "*.log"))
		}
	}
	return &l
}

// Collect opens the logs that are new. One that comes and goes between two calls is missed.
func (l *PodLogs) Collect() {
	for _, pattern := range l.patterns {
		paths, _ := filepath.Glob(pattern)
		for _, path := range paths {
			info, err := os.Stat(path)
			if err != nil || slices.ContainsFunc(l.logs, func(log podLog) bool { return os.SameFile(log.info, info) }) {
				continue
			}
			if file, err := os.Open(path); err == nil {
				pod := strings.Split(filepath.Base(filepath.Dir(filepath.Dir(path))), "_")[1]
				l.logs = append(l.logs, podLog{pod, file, info})
			}
		}
	}
}

// Save writes a file for each pod's name into dir, with the lines of all its containers since a moment, in order.
func (l *PodLogs) Save(dir string, since time.Time) error {
	l.Collect()
	lines := map[string][]string{}
	for _, log := range l.logs {
		text, err := io.ReadAll(io.NewSectionReader(log.file, 0, 1<<40))
		if err != nil {
			return err
		}
		for line := range strings.Lines(string(text)) {
			stamp, rest, _ := strings.Cut(line, " ")
			if written, err := time.Parse(time.RFC3339Nano, stamp); err == nil && written.After(since) {
				lines[log.pod] = append(lines[log.pod], written.UTC().Format("2006-01-02T15:04:05.000000000Z ")+rest)
			}
		}
	}
	var errs []error
	for pod, all := range lines {
		slices.Sort(all)
		errs = append(errs, os.WriteFile(filepath.Join(dir, pod+".log"), []byte(strings.Join(all, "")), 0o600))
	}
	return errors.Join(errs...)
}

// Close lets go of the logs.
func (l *PodLogs) Close() {
	for _, log := range l.logs {
		_ = log.file.Close()
	}
	l.logs = nil
}
