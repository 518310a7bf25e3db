package request

import (
	"context"
	"fmt"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/pgsteady/pgsteady/internal/cli/overview"
	"github.com/pgsteady/pgsteady/internal/kube"
	"github.com/pgsteady/pgsteady/internal/operator/cluster/members"
	"github.com/pgsteady/pgsteady/internal/protocol"
)

const (
	gaugePatience = 5 * time.Second
	// The pause between two readings doubles up to this, since each costs the member a program, and perhaps requests to the store.
	longestPause = 15 * time.Second
)

// A gauge asks a member how much it has copied, which changes too often for a status. The
// wait does not depend on it, so without an answer, or the right to ask, its phrases are empty.
type gauge struct {
	server  *rest.Config
	next    time.Time
	pause   time.Duration
	reading string
}

// read repeats the last reading until the next is due.
func (g *gauge) read(ctx context.Context, pod *corev1.Pod, args ...string) string {
	if pod == nil || !members.IsRunning(pod) || time.Now().Before(g.next) {
		return g.reading
	}
	ctx, cancel := context.WithTimeout(ctx, gaugePatience)
	defer cancel()
	g.reading, _, _ = kube.Exec{Pod: client.ObjectKeyFromObject(pod), Container: members.Container, Args: args}.Output(ctx, g.server)
	g.pause = min(max(2*g.pause, lookPeriod), longestPause)
	g.next = time.Now().Add(g.pause)
	return g.reading
}

// backedUp reads what a running pgBackRest notes in its lock.
func (g *gauge) backedUp(ctx context.Context, primary *corev1.Pod) string {
	type stanza struct {
		Status struct {
			Lock struct {
				Backup struct {
					Size   int64 `json:"size"`
					Copied int64 `json:"size-cplt"`
				} `json:"backup"`
			} `json:"lock"`
		} `json:"status"`
	}
	for _, stanza := range protocol.DecodeOrZero[[]stanza](g.read(ctx, primary, "pgbackrest", "info", "--output=json")) {
		if backup := stanza.Status.Lock.Backup; backup.Size > 0 {
			return fmt.Sprintf("; it has copied %s of %s (%d%%)", overview.Size(backup.Copied), overview.Size(backup.Size), backup.Copied*100/backup.Size)
		}
	}
	return ""
}

// restored compares a new member's volume with the backup, whose size may be unknown.
func (g *gauge) restored(ctx context.Context, pod *corev1.Pod, from protocol.Backup) string {
	var used int64
	if _, err := fmt.Sscan(g.read(ctx, pod, "du", "--summarize", "--block-size=1", "--exclude=.reserve", "/pgsteady/data"), &used); err != nil {
		return ""
	}
	phrase := "; its volume has " + overview.Size(used)
	if from.Size > 0 {
		phrase += ", and the backup " + overview.Size(from.Size)
	}
	return phrase
}
