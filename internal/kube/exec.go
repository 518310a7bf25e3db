// Package kube has small helpers for Kubernetes' API that several parts of pgsteady share.
package kube

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"os"
	"strings"
	"time"

	"golang.org/x/term"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/kubernetes/scheme"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/remotecommand"
	"k8s.io/streaming/pkg/httpstream"
)

// Exec is one run of a program in a container, as by kubectl exec. No shell sees its Args.
type Exec struct {
	Pod       types.NamespacedName
	Container string
	Args      []string

	In       io.Reader
	Out, Err io.Writer
}

// Run gives the program a terminal if In and Out are one. An exit status other than 0 comes as an
// exec.ExitError of k8s.io/client-go/util/exec.
func (p Exec) Run(ctx context.Context, server *rest.Config) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	keyboard, hasKeyboard := terminal(p.In)
	screen, hasScreen := terminal(p.Out)
	streams := remotecommand.StreamOptions{Stdin: p.In, Stdout: p.Out, Stderr: p.Err, Tty: hasKeyboard && hasScreen}
	executor, err := p.executor(server, streams.Tty)
	if err != nil {
		return err
	}
	if streams.Tty {
		// The far terminal echoes, and turns Ctrl-C into a signal.
		before, err := term.MakeRaw(keyboard)
		if err != nil {
			return fmt.Errorf("preparing the terminal: %w", err)
		}
		defer func() { _ = term.Restore(keyboard, before) }()
		streams.Stderr, streams.TerminalSizeQueue = nil, &sizes{screen: screen, done: ctx.Done()}
	}
	return executor.StreamWithContext(ctx, streams)
}

// Output runs the program with no input, and returns what it has printed, also if it failed. It returns as soon as ctx ends,
// which the handshake with a silent node does not.
func (p Exec) Output(ctx context.Context, server *rest.Config) (out, complaints string, err error) {
	var stdout, stderr strings.Builder
	p.In, p.Out, p.Err = strings.NewReader(""), &stdout, &stderr
	ended := make(chan error, 1)
	go func() { ended <- p.Run(ctx, server) }()
	select {
	case err = <-ended:
	case <-ctx.Done():
	}
	if ctx.Err() != nil {
		return "", "", context.Cause(ctx) // The streams may still be written to.
	}
	return stdout.String(), stderr.String(), err
}

// executor prefers WebSockets, which pass proxies that SPDY does not.
func (p Exec) executor(server *rest.Config, tty bool) (remotecommand.Executor, error) {
	address, _, err := rest.DefaultServerUrlFor(server)
	if err != nil {
		return nil, err
	}
	options := &corev1.PodExecOptions{Container: p.Container, Command: p.Args, Stdin: true, Stdout: true, Stderr: !tty, TTY: tty}
	query, err := scheme.ParameterCodec.EncodeParameters(options, corev1.SchemeGroupVersion)
	if err != nil {
		return nil, err
	}
	address = address.JoinPath("api/v1/namespaces", p.Pod.Namespace, "pods", p.Pod.Name, "exec")
	address.RawQuery = query.Encode()
	newer, err := remotecommand.NewWebSocketExecutor(server, http.MethodGet, address.String())
	if err != nil {
		return nil, err
	}
	older, err := remotecommand.NewSPDYExecutor(server, http.MethodPost, address)
	if err != nil {
		return nil, err
	}
	return remotecommand.NewFallbackExecutor(newer, older, func(err error) bool {
		return httpstream.IsUpgradeFailure(err) || httpstream.IsHTTPSProxyError(err)
	})
}

func terminal[Stream any](stream Stream) (descriptor int, is bool) {
	if file, isFile := any(stream).(*os.File); isFile {
		return int(file.Fd()), term.IsTerminal(int(file.Fd()))
	}
	return 0, false
}

// sizes polls, since not every system has a signal for a new size.
type sizes struct {
	screen int
	done   <-chan struct{}
	last   remotecommand.TerminalSize
}

func (s *sizes) Next() *remotecommand.TerminalSize {
	for {
		width, height, err := term.GetSize(s.screen)
		if now := (remotecommand.TerminalSize{Width: uint16(width), Height: uint16(height)}); err == nil && now != s.last {
			s.last = now
			return &now
		}
		select {
		case <-s.done:
			return nil
		case <-time.After(250 * time.Millisecond):
		}
	}
}
