package kube

import (
	"context"
	"fmt"
	"io"
	"net"
	"net/http"
	"strconv"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/portforward"
	"k8s.io/client-go/transport/spdy"
	"k8s.io/streaming/pkg/httpstream"
)

// DialPod opens one connection to a pod's port through the API server, as kubectl port-forward does.
// It needs the right to create pods/portforward.
func DialPod(ctx context.Context, server *rest.Config, pod types.NamespacedName, port int) (net.Conn, error) {
	session, err := negotiate(ctx, server, pod)
	if err != nil {
		return nil, fmt.Errorf("forwarding a port of Pod %s: %w", pod, err)
	}
	stop := context.AfterFunc(ctx, func() { _ = session.Close() })
	defer stop()
	data, err := openStreams(session, port)
	if err != nil {
		_ = session.Close()
		return nil, fmt.Errorf("forwarding port %d of Pod %s: %w", port, pod, err)
	}
	// A stream has no deadlines, and a pipe does.
	near, far := net.Pipe()
	relay := func(to io.Writer, from io.Reader) {
		_, _ = io.Copy(to, from)
		_ = far.Close()
		_ = session.Close()
	}
	go relay(data, far)
	go relay(far, data)
	return near, nil
}

func negotiate(ctx context.Context, server *rest.Config, pod types.NamespacedName) (httpstream.Connection, error) {
	address, _, err := rest.DefaultServerUrlFor(server)
	if err != nil {
		return nil, err
	}
	address = address.JoinPath("api/v1/namespaces", pod.Namespace, "pods", pod.Name, "portforward")
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, address.String(), http.NoBody)
	if err != nil {
		return nil, err
	}
	transport, upgrader, err := spdy.RoundTripperFor(server)
	if err != nil {
		return nil, err
	}
	session, _, err := spdy.NegotiateStreaming(upgrader, &http.Client{Transport: transport}, request, portforward.PortForwardProtocolV1Name)
	return session, err
}

// openStreams returns the data stream. The kubelet forwards nothing before it has an error stream too.
func openStreams(session httpstream.Connection, port int) (stream httpstream.Stream, err error) {
	for _, kind := range []string{corev1.StreamTypeError, corev1.StreamTypeData} {
		headers := http.Header{}
		headers.Set(corev1.StreamType, kind)
		headers.Set(corev1.PortHeader, strconv.Itoa(port))
		headers.Set(corev1.PortForwardRequestIDHeader, "0")
		if stream, err = session.CreateStream(headers); err != nil {
			return nil, err
		}
		if kind == corev1.StreamTypeError {
			// Unread, a message there would hold up the whole session.
			go func(errors io.Reader) { _, _ = io.Copy(io.Discard, errors) }(stream)
		}
	}
	return stream, nil
}
