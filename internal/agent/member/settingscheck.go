package member

import (
	"context"
	"encoding/json"
	"log/slog"
	"os"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/pgsteady/pgsteady/internal/agent/inpod"
	"github.com/pgsteady/pgsteady/internal/protocol"
)

// A reload skips a bad value, and the next start fails on it. So settings reach Patroni only after
// an empty, throw-away server has started with them.

const checkTimeout = 2 * time.Minute

// checkSettings tries whatever the operator proposes. It tries rejected settings again now and then,
// as they may name a file that has yet to be mounted.
func (a *agent) checkSettings(ctx context.Context) { a.checkSettingsWith(ctx, inpod.SecretsDir) }

func (a *agent) checkSettingsWith(ctx context.Context, certificates string) {
	var tried string
	var again time.Time
	var pause time.Duration
	for a.orders.await(ctx, func(orders *corev1.ConfigMap) bool {
		proposed := orders.Data[protocol.SettingsKey]
		return proposed != "" && (proposed != tried || !again.IsZero() && time.Now().After(again))
	}) {
		tried = a.orders.get().Data[protocol.SettingsKey]
		problem, err := tryText(ctx, tried, certificates)
		check := protocol.SettingsCheck{Digest: protocol.Digest(tried), Problem: problem}
		switch {
		case ctx.Err() != nil:
			return
		case err != nil:
			slog.Warn("cannot try the settings", "error", err)
			pause = min(2*pause+time.Second, time.Minute)
			check, again = protocol.SettingsCheck{Retrying: true}, time.Now().Add(pause)
		case problem != "":
			slog.Warn("the settings are rejected", "problem", problem)
			pause, again = 0, time.Now().Add(5*time.Minute)
		default:
			pause, again = 0, time.Time{}
		}
		a.status.update(func(b *protocol.InstanceStatus) { b.SettingsCheck = check })
	}
}

func tryText(ctx context.Context, text, certificates string) (problem string, err error) {
	var settings protocol.Settings
	if err := json.Unmarshal([]byte(text), &settings); err != nil {
		return "", err
	}
	return Try(ctx, settings, certificates)
}

// Try says what PostgreSQL has against some settings, by the fields at fault, or returns "". An error
// says nothing of the settings. certificates is a directory with ca.crt, tls.crt and tls.key.
func Try(ctx context.Context, settings protocol.Settings, certificates string) (problem string, err error) {
	ctx, cancel := context.WithTimeout(ctx, checkTimeout)
	defer cancel()
	dir, err := initScratch(ctx)
	defer func() { _ = os.RemoveAll(dir) }()
	if err != nil {
		return "", err
	}
	return scratchServer{dir, certificates}.judge(ctx, settings)
}
