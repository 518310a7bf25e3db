package testenv

import (
	"bytes"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
)

// Process is a process on one of a cluster's nodes.
type Process struct {
	// PID is its id as this machine sees it.
	PID int
	// Command is its command line, or the title that it has set.
	Command string

	started string
}

// Signal returns os.ErrProcessDone if the process has ended, even if another has its id by now.
func (p Process) Signal(signal syscall.Signal) error {
	// The handle is a pidfd, so the id cannot pass to another process between the check and the signal.
	handle, err := os.FindProcess(p.PID)
	if err != nil {
		return err
	}
	defer func() { _ = handle.Release() }()
	if !p.running() {
		return os.ErrProcessDone
	}
	return handle.Signal(signal)
}

func (p Process) running() bool { return p.started != "" && startTime(p.PID) == p.started }

// PodProcesses lists the processes in a pod's containers, each before its children. It asks neither the
// API server nor a kubelet. The list is empty while no container runs.
func (c *Cluster) PodProcesses(ctx context.Context, namespace, pod string) ([]Process, error) {
	tree, err := readProcessTree()
	if err != nil {
		return nil, err
	}
	var found []Process
	for _, n := range c.nodes {
		root, running := n.init.pid()
		if !running {
			continue
		}
		logs, err := filepath.Glob(filepath.Join(n.podLogs(), namespace+"_"+pod+"_*"))
		if err != nil {
			return nil, err
		}
		for _, dir := range logs {
			uid := dir[strings.LastIndexByte(dir, '_')+1:]
			found = append(found, tree.subtrees(root, func(p Process) bool { return p.isInPod(uid) })...)
		}
	}
	return found, ctx.Err()
}

// podLogs has a directory namespace_name_uid for each pod of the node.
func (n node) podLogs() string { return filepath.Join(n.Dir, "log", "pods") }

// isInPod goes by the hosts file, which the kubelet mounts into each container from the pod's directory.
func (p Process) isInPod(uid string) bool {
	mounts, err := os.ReadFile(fmt.Sprintf("/proc/%d/mountinfo", p.PID))
	return err == nil && bytes.Contains(mounts, []byte("/pods/"+uid+"/etc-hosts /etc/hosts "))
}

// A processTree has the children of each process.
type processTree map[int][]Process

func readProcessTree() (processTree, error) {
	entries, err := os.ReadDir("/proc")
	if err != nil {
		return nil, err
	}
	tree := processTree{}
	for _, entry := range entries {
		if pid, err := strconv.Atoi(entry.Name()); err == nil {
			if parent, started := readStat(pid); started != "" {
				tree[parent] = append(tree[parent], Process{PID: pid, started: started})
			}
		}
	}
	return tree, nil
}

// children reads the command lines only now, so that it reads none outside the nodes.
func (t processTree) children(parent int) []Process {
	children := slices.Clone(t[parent])
	for i, child := range children {
		line, _ := os.ReadFile(fmt.Sprintf("/proc/%d/cmdline", child.PID)) // It may have ended.
		children[i].Command = strings.TrimSpace(strings.ReplaceAll(string(line), "\x00", " "))
	}
	return children
}

// subtrees lists the descendants of root that match, with all of theirs.
func (t processTree) subtrees(root int, matches func(Process) bool) []Process {
	var found []Process
	for _, child := range t.children(root) {
		if matches(child) {
			found = append(append(found, child), t.subtrees(child.PID, func(Process) bool { return true })...)
		} else {
			found = append(found, t.subtrees(child.PID, matches)...)
		}
	}
	return found
}

// readStat returns no start time for a process that has ended.
func readStat(pid int) (parent int, started string) {
	stat, err := os.ReadFile(fmt.Sprintf("/proc/%d/stat", pid))
	if err != nil {
		return 0, ""
	}
	// The fields of proc_pid_stat(5), from the third on: the second may hold spaces.
	fields := strings.Fields(string(stat[bytes.LastIndexByte(stat, ')')+1:]))
	const stateField, parentField, startField = 0, 1, 19
	if len(fields) <= startField || fields[stateField] == "Z" {
		return 0, ""
	}
	parent, _ = strconv.Atoi(fields[parentField])
	return parent, fields[startField]
}

func startTime(pid int) string {
	_, started := readStat(pid)
	return started
}
