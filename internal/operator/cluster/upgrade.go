package cluster

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"time"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/intstr"

	v1 "github.com/pgsteady/pgsteady/api/v1"
	"github.com/pgsteady/pgsteady/engine"
	"github.com/pgsteady/pgsteady/internal/kube/pki"
	"github.com/pgsteady/pgsteady/internal/operator/cluster/startup"
	"github.com/pgsteady/pgsteady/internal/protocol"
)

// A major upgrade has three phases, and the pins say which:
//
//  1. A Job rehearses it on a copy of the schema, while the members serve.
//  2. The members stop PostgreSQL and report on their volumes, as at any start.
//  3. A Job upgrades the most advanced one. Then the version is pinned, and new pods start from it.

const attemptLabel = "pgsteady.io/attempt"

var jobKind = batchv1.SchemeGroupVersion.WithKind("Job")

// Upgrade is one whose rehearsal has passed.
type Upgrade struct {
	Attempt string `json:"attempt"`
	Version int    `json:"version"`
	Image   string `json:"image"`
	// Member has the volume to upgrade, and Claim is its uid. From here on, there is no way back but a refusal.
	Member string `json:"member,omitempty"`
	Claim  string `json:"claim,omitempty"`
	// Refusal says why it failed and was undone. It is not repeated, as each try is an outage.
	Refusal string `json:"refusal,omitempty"`
}

// Rehearsal is the first phase.
type Rehearsal struct {
	Attempt string      `json:"attempt"`
	Login   pki.KeyPair `json:"login"`
}

func (u *Upgrade) isUnderWay() bool { return u != nil && u.Refusal == "" }

// attempt names all of the spec that the outcome depends on.
func (o *Observed) attempt() string {
	spec := o.Resource.Spec
	return protocol.Digest(protocol.Encode(&v1.PostgresSpec{Version: intstr.FromInt(spec.Version.IntValue()), Image: spec.Image, Parameters: spec.Parameters, HBA: spec.HBA}))
}

func (o *Observed) wantsUpgrade(pins Pins) bool {
	return pins.Initialized && pins.Standby == "" && o.Resource.Spec.Version.IntValue() > pins.Version
}

func (o *Observed) isRehearsing(pins Pins) bool {
	return o.wantsUpgrade(pins) && pins.Upgrade == nil && o.gate().State == protocol.StartAll && !o.isStopped()
}

func (o *Observed) rehearsal(pins Pins, authority pki.KeyPair) (*Rehearsal, error) {
	if !o.isRehearsing(pins) {
		return nil, nil //nolint:nilnil // There is none, and nothing is wrong.
	}
	login, err := pki.EnsureCertificate(o.keyPair(o.Resource.Name+"-check-tls"), authority, pki.Subject{Role: "pgsteady"}, 24*time.Hour, o.Now)
	return &Rehearsal{Attempt: o.attempt(), Login: login}, err
}

func (o *Observed) advanceUpgrade(pins Pins) Pins {
	switch upgrade := pins.Upgrade; {
	case upgrade == nil:
		if check := o.job("check", o.attempt()); o.isRehearsing(pins) && check.succeeded && o.upgradeObstacle() == "" {
			pins.Upgrade = &Upgrade{Attempt: o.attempt(), Version: o.Resource.Spec.Version.IntValue(), Image: check.image}
		}
	case (upgrade.Member == "" || upgrade.Refusal != "") && upgrade.Attempt != o.attempt():
		pins.Upgrade = nil
	case upgrade.Refusal != "":
	case upgrade.Member == "":
		if gate := o.chooseVolume().Gate; gate.State == protocol.StartLead {
			upgrade.Member, upgrade.Claim = gate.Member, o.claimOf(gate.Member)
		}
	case upgrade.Claim != cmp.Or(o.claimOf(upgrade.Member), upgrade.Claim):
		upgrade.Refusal = "the volume of " + upgrade.Member + " was removed during the upgrade"
	case o.job("upgrade", upgrade.Attempt).succeeded:
		pins.UpgradedFrom, pins.Version, pins.Image, pins.Upgrade = pins.Version, upgrade.Version, upgrade.Image, nil
	case o.job("upgrade", upgrade.Attempt).refused:
		upgrade.Refusal = o.job("upgrade", upgrade.Attempt).problem
	}
	return pins
}

func (o *Observed) claimOf(member string) string {
	if ordinal, _ := ordinalOf(member, o.Resource.Name+"-"); o.Claims[ordinal] != nil {
		return string(o.Claims[ordinal].UID)
	}
	return ""
}

// chooseVolume decides as at a start, but opens no gate.
func (o *Observed) chooseVolume() startup.Decision {
	input := o.startInput()
	input.Gate = protocol.Startup{State: protocol.StartNone}
	return startup.Decide(input)
}

// upgradeObstacle says why the members may not stop now.
func (o *Observed) upgradeObstacle() string {
	wait, hasWindow := o.nextWindow()
	primary, check := o.Primary(), o.job("check", o.attempt())
	switch {
	case primary == nil || len(o.troubles()) > 0 || o.Step().Action != "" || slices.ContainsFunc(o.pods(), hasOrder):
		return "not all members serve"
	case o.Cordoned[primary.Spec.NodeName]:
		return "the upgrade has to run on the node " + primary.Spec.NodeName + ", which takes no new pods"
	case check.node != "" && check.node != primary.Spec.NodeName:
		return "the primary has moved since, so it is repeated on its node within ten minutes, or when you delete the Job " + check.name
	case o.Resource.Spec.Backup != nil && (o.backupNews() == nil || o.backupNews().Archiving.Reason != ""):
		return "the WAL of the old version has to be archived first"
	case !o.isAutomatic() && (!hasWindow || wait > 0):
		return "spec.rollout.policy holds it until a window opens, or it is Automatic"
	}
	return ""
}

func hasOrder(pod *corev1.Pod) bool { return pod.Annotations[protocol.OrderAnnotation] != "" }

// isOfOldVersion is true for a pod from before an upgrade, which must never run PostgreSQL again.
func (o *Observed) isOfOldVersion(pod *corev1.Pod) bool {
	old := corev1.EnvVar{Name: "PGDATA", Value: "/pgsteady/data/" + strconv.Itoa(o.pins().UpgradedFrom)}
	return slices.ContainsFunc(pod.Spec.Containers, func(c corev1.Container) bool { return c.Name == "postgres" && slices.Contains(c.Env, old) })
}

// upgrading covers the two phases in which nothing is served.
func (o *Observed) upgrading() (engine.Verdict, bool) {
	upgrade := o.pins().Upgrade
	if !upgrade.isUnderWay() {
		return engine.Verdict{}, false
	}
	if upgrade.Member == "" {
		if decision := o.chooseVolume(); decision.Obstacle != "" {
			return o.startVerdict(decision), true
		}
		return engine.Reconciling("Upgrading", "the members are stopping, for the upgrade to %d%s", upgrade.Version, o.stillRunning()), true
	}
	if job := o.job("upgrade", upgrade.Attempt); job.problem != "" && !job.refused {
		return engine.Reconciling("Upgrading", "the upgrade of %s is tried again, after: %s", upgrade.Member, job.problem), true
	}
	return engine.Reconciling("Upgrading", "the volume of %s is being upgraded to %d%s", upgrade.Member, upgrade.Version, o.job("upgrade", upgrade.Attempt).waiting), true
}

// stillRunning matters if a node is lost just then.
func (o *Observed) stillRunning() string {
	for _, pod := range o.pods() {
		if report := protocol.VolumeReportIn(pod.Annotations); report != nil && report.Started {
			return fmt.Sprintf("; %s, on node %s, has not yet. Until it has, setting spec.version back starts the others again", pod.Name, pod.Spec.NodeName)
		}
	}
	return ""
}

// versionMismatch covers a spec.version that no upgrade leads to.
func (o *Observed) versionMismatch() (engine.Verdict, bool) {
	pins, wanted := o.pins(), o.Resource.Spec.Version.IntValue()
	return engine.Stalled("VersionMismatch", "the cluster has PostgreSQL %d and cannot change to %d; set spec.version to %d", pins.Version, wanted, pins.Version),
		wanted != pins.Version && !o.wantsUpgrade(pins)
}

// versionPending covers a spec.version that is not in effect, while the old one serves.
func (o *Observed) versionPending() (engine.Verdict, bool) {
	pins, wanted := o.pins(), o.Resource.Spec.Version.IntValue()
	check, serves := o.job("check", o.attempt()), fmt.Sprintf("PostgreSQL %d goes on serving", pins.Version)
	undo := fmt.Sprintf("Set spec.version to %d%s", pins.Version, either(o.Resource.Spec.Image != "", " and spec.image to "+pins.Image, ""))
	switch {
	case !o.wantsUpgrade(pins) || len(o.troubles()) > 0:
		return engine.Verdict{}, false
	case pins.Upgrade != nil:
		return engine.Stalled("UpgradeFailed", "%s; that was undone, and %s. %s before another try", pins.Upgrade.Refusal, serves, undo), true
	case check.failed:
		return engine.Stalled("UpgradeRefused", "%s; %s. %s, or remove the cause: the check is repeated every ten minutes, "+
			"and when you delete the Job %s", check.problem, serves, undo, check.name), true
	case check.succeeded:
		wait, _ := o.nextWindow()
		return engine.Reconciling("UpgradeWaiting", "the check for %d has passed; %s", wanted, cmp.Or(o.upgradeObstacle(), "the members stop next")).After(wait), true
	}
	return engine.Reconciling("CheckingUpgrade", "the upgrade to %d is being rehearsed, and %s%s", wanted, serves, check.waiting), true
}
