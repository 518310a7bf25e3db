package member

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"log/slog"
	"maps"
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/pgsteady/pgsteady/internal/agent/inpod"
	"github.com/pgsteady/pgsteady/internal/postgres"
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

// Try says what PostgreSQL has against some settings, by the field at fault, or returns "". An error
// says nothing of the settings. certificates is a directory with ca.crt, tls.crt and tls.key.
func Try(ctx context.Context, settings protocol.Settings, certificates string) (problem string, err error) {
	ctx, cancel := context.WithTimeout(ctx, checkTimeout)
	defer cancel()
	dir, err := os.MkdirTemp("", "check")
	if err != nil {
		return "", err
	}
	defer func() { _ = os.RemoveAll(dir) }()
	err = postgres.Initdb(ctx, "initdb", []string{"shared_buffers=" + checkSizes["shared_buffers"]},
		"--pgdata="+dir, "--username=postgres", "--no-sync", "--no-locale", "--encoding=UTF8")
	if err != nil {
		return "", err
	}
	return scratchServer{dir, certificates}.judge(ctx, settings)
}

// judge holds a failure against the settings only if a server starts without them, and then fails with them again.
func (s scratchServer) judge(ctx context.Context, settings protocol.Settings) (problem string, err error) {
	if complaint, err := s.try(ctx, settings); complaint == "" || err != nil {
		return "", err
	}
	if complaint, err := s.start(ctx, protocol.Settings{Parameters: checkSizes}); complaint != "" || err != nil {
		return "", cmp.Or(err, fmt.Errorf("no server starts, whatever its settings: %s", complaint))
	}
	complaint, err := s.try(ctx, settings)
	if complaint == "" || err != nil {
		return "", err
	}
	return s.blame(ctx, settings, complaint)
}

var hbaLine = regexp.MustCompile(`;? ?line (\d+) of configuration file "pg_hba.conf"`)

// blame finds the field that a complaint is about, if need be by doing without one at a time.
func (s scratchServer) blame(ctx context.Context, settings protocol.Settings, complaint string) (string, error) {
	if found := hbaLine.FindStringSubmatch(complaint); found != nil {
		line, _ := strconv.Atoi(found[1])
		return fmt.Sprintf("spec.hba[%d]: %s", line-2, hbaLine.ReplaceAllString(complaint, "")), nil
	}
	names := slices.Sorted(maps.Keys(settings.Parameters))
	if at := slices.IndexFunc(names, func(name string) bool { return strings.Contains(strings.ToLower(complaint), `parameter "`+name+`"`) }); at >= 0 {
		return "spec.parameters." + names[at] + ": " + complaint, nil
	}
	for _, name := range names {
		if other, err := s.try(ctx, without(settings, name)); digits.ReplaceAllString(other, "") != digits.ReplaceAllString(complaint, "") || err != nil {
			return "spec.parameters." + name + ": " + complaint, err
		}
	}
	return "spec.parameters: " + complaint, nil
}

var digits = regexp.MustCompile(`\d+`)
