package member

import (
	"context"
	"crypto/tls"
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"net/http"
	"sync/atomic"
	"time"

	"github.com/pgsteady/pgsteady/internal/agent/inpod"
	"github.com/pgsteady/pgsteady/internal/patroni"
)

// health answers the kubelet's probes. Patroni's own readiness ignores how far behind a replica is.
type health struct {
	// servesAsPrimary asks neither Patroni nor PostgreSQL, whose answers load can delay.
	servesAsPrimary func() bool
	hasCaughtUp     func(context.Context) error

	started    atomic.Bool
	loginsWork atomic.Bool
	caughtUp   atomic.Bool
	// probed is when the kubelet last asked, and status what Patroni said then.
	probed atomic.Pointer[time.Time]
	status atomic.Pointer[patroni.Status]
	// adrift is true for a replica that does not stream although the primary is there.
	adrift atomic.Bool
	// leaving takes a replica out of its Service before it restarts.
	leaving atomic.Bool
	// settled is true once the member has been ready, or its start has proved a long one.
	settled atomic.Bool
}

const (
	// probePeriod is that of the readiness probe, whose timeout is longer.
	probePeriod = 2 * time.Second
	// quickStart is how long Patroni is asked at every glance whether it is through with starting.
	quickStart = 30 * time.Second
)

// readyWithin holds the probes of a member that starts, so that the kubelet hears of its readiness
// at once, and not at the next probe. A later failure is never held back.
func (h *health) readyWithin(limit time.Duration, data DataDir) inpod.Probe {
	h.probed.Store(new(time.Now()))
	return func(ctx context.Context) error {
		h.probed.Store(new(time.Now()))
		holds := !h.settled.Load()
		for end := time.Now().Add(limit); ; inpod.Pause(ctx, glance) {
			err := errors.New("PostgreSQL has yet to start")
			if !h.started.Load() || h.isWorthAsking(data) {
				err = h.ready(ctx)
			}
			if err == nil {
				h.settled.Store(true)
				return nil
			}
			if !holds || ctx.Err() != nil || !time.Now().Before(end) {
				return err
			}
		}
	}
}

func (h *health) unprobedFor() time.Duration { return time.Since(*h.probed.Load()) }

// lastStatus is empty unless Patroni has answered lately.
func (h *health) lastStatus() patroni.Status {
	if status := h.status.Load(); status != nil && h.started.Load() && h.unprobedFor() < kubeletGoneAfter {
		return *status
	}
	return patroni.Status{}
}

// isWorthAsking is false while PostgreSQL first starts: Patroni would sleep for a second before it answered.
func (h *health) isWorthAsking(data DataDir) bool { return h.settled.Load() || data.takesConnections() }

// pace is the time between two looks at something that the first readiness waits for.
func (h *health) pace() time.Duration {
	if h.settled.Load() {
		return 5 * glance
	}
	return glance
}

// live fails only when Patroni's loop hangs. A Patroni that does not listen yet is waiting for the
// API server, and one that has ended takes the container with it.
func (h *health) live(ctx context.Context) error {
	response, err := get(ctx, patroniAddress+"/liveness")
	if dial, ok := errors.AsType[*net.OpError](err); ok && dial.Op == "dial" {
		return nil
	}
	if err != nil {
		return err
	}
	defer func() { _ = response.Body.Close() }()
	if response.StatusCode != http.StatusOK {
		return errors.New("the loop of Patroni has stopped")
	}
	return nil
}

// ready keeps a replica that has caught up once in its Service, also while the primary is away.
func (h *health) ready(ctx context.Context) error {
	if !h.started.Load() {
		return errors.New("waiting for a primary, or for the operator to choose one")
	}
	if h.leaving.Load() {
		return errors.New("about to restart")
	}
	if h.loginsWork.Load() && h.servesAsPrimary() {
		h.status.Store(nil)
		h.caughtUp.Store(false)
		return nil
	}
	status, err := patroniStatus(ctx)
	h.status.Store(&status)
	switch {
	case err != nil:
		return err
	case !status.Running():
		h.caughtUp.Store(false)
		return fmt.Errorf("PostgreSQL is %s", status.State)
	case status.Role == patroni.Primary:
		if !h.loginsWork.Load() {
			return errors.New("setting up logins")
		}
	case !status.Streaming() && (!h.caughtUp.Load() || h.adrift.Load()):
		h.caughtUp.Store(false)
		return errors.New("not streaming from the primary")
	case status.Role == patroni.StandbyLeader: // Status reports its lag, and no other member has newer data.
		h.caughtUp.Store(true)
	case !h.caughtUp.Load():
		err = h.hasCaughtUp(ctx)
		h.caughtUp.Store(err == nil)
	}
	return err
}

func (d DataDir) servesAsPrimary() bool {
	_, runs := d.postmaster()
	return runs && d.takesConnections() && !d.isStandby()
}

const patroniAddress = "https://127.0.0.1:8008"

var loopback = &http.Client{
	Timeout: 4 * time.Second,
	Transport: &http.Transport{
		TLSClientConfig: &tls.Config{InsecureSkipVerify: true}, // It never leaves the pod.
	},
}

func get(ctx context.Context, address string) (*http.Response, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, address, http.NoBody)
	if err != nil {
		return nil, err
	}
	return loopback.Do(request)
}

func patroniStatus(ctx context.Context) (patroni.Status, error) {
	var status patroni.Status
	response, err := get(ctx, patroniAddress+"/patroni")
	if err != nil {
		return status, err
	}
	defer func() { _ = response.Body.Close() }()
	err = json.NewDecoder(response.Body).Decode(&status)
	return status, err
}
