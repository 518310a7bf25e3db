// Package repository reads a cluster's repository for a person. A pod does that, since only pods have
// pgBackRest, a route to the store and the cloud's identity.
package repository

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/util/exec"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/pgsteady/pgsteady/internal/kube"
	"github.com/pgsteady/pgsteady/internal/operator/cluster"
	"github.com/pgsteady/pgsteady/internal/operator/cluster/members"
	"github.com/pgsteady/pgsteady/internal/protocol"
)

// ErrNoAgent means that no member can be asked.
var ErrNoAgent = errors.New("no member runs with the current agent")

// List asks a member what the repository holds.
func List(ctx context.Context, server *rest.Config, state cluster.State) (protocol.Inventory, error) {
	return ask[protocol.Inventory](ctx, server, state, "list")
}

// Locate asks a member for the backup that leads to a target.
func Locate(ctx context.Context, server *rest.Config, state cluster.State, target protocol.Target) (protocol.Backup, error) {
	return ask[protocol.Backup](ctx, server, state, "locate", protocol.Encode(&target))
}

func ask[Answer any](ctx context.Context, server *rest.Config, state cluster.State, args ...string) (answer Answer, err error) {
	pods := append([]*corev1.Pod{state.Members.Primary()}, state.Members.Sorted()...)
	at := slices.IndexFunc(pods, func(pod *corev1.Pod) bool {
		return pod != nil && pod.DeletionTimestamp == nil && members.IsRunning(pod) && protocol.StatusIn(pod.Annotations).Version >= protocol.RestoreVersion
	})
	if at < 0 {
		return answer, ErrNoAgent
	}
	output, complaints, err := kube.Exec{
		Pod: client.ObjectKeyFromObject(pods[at]), Container: members.Container, Args: append([]string{"/pgsteady/bin/pgsteady", "repository"}, args...),
	}.Output(ctx, server)
	if _, hasSpoken := errors.AsType[exec.ExitError](err); hasSpoken {
		return answer, complaintIn(complaints)
	}
	if err != nil {
		return answer, fmt.Errorf("asking %s, which takes the right to create pods/exec: %w", pods[at].Name, err)
	}
	err = json.Unmarshal([]byte(output), &answer)
	return answer, err
}

func complaintIn(text string) error {
	return errors.New(strings.TrimPrefix(strings.TrimSpace(text), "Error: "))
}
