package cluster

import (
	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/pgsteady/pgsteady/internal/kube/pki"
	"github.com/pgsteady/pgsteady/internal/operator/cluster/startup"
	"github.com/pgsteady/pgsteady/internal/patroni"
	"github.com/pgsteady/pgsteady/internal/protocol"
)

// AcceptLossAnnotation on a resource holds the token with which a person accepts a loss of data.
const AcceptLossAnnotation = "pgsteady.io/accept-loss"

// Facts are what the rules need beyond the resource: #Facts in rules/postgres/input.cue.
type Facts struct {
	Pins        `json:",inline"`
	Credentials `json:",inline"`

	PinsUID          string                   `json:"pinsUID,omitempty"`
	Replicas         int                      `json:"replicas"`
	Gate             protocol.Startup         `json:"gate"`
	Claims           map[string]Storage       `json:"claims,omitempty"`
	ClaimTemplate    *Storage                 `json:"claimTemplate,omitempty"`
	Stopped          bool                     `json:"stopped"`
	StorageSize      *resource.Quantity       `json:"storageSize,omitempty"`
	SettingsInEffect string                   `json:"settingsInEffect,omitempty"`
	SettingsAccepted string                   `json:"settingsAccepted,omitempty"`
	AssignedIDs      bool                     `json:"assignedIDs"`
	Briefing         Briefing                 `json:"briefing"`
	StandbyLogin     *StandbyLogin            `json:"standbyLogin,omitempty"`
	BackupRequests   []protocol.BackupRequest `json:"backupRequests,omitempty"`
	Rehearsal        *Rehearsal               `json:"rehearsal,omitempty"`
	PodMonitors      bool                     `json:"podMonitors"`
	HeldPoolers      []string                 `json:"heldPoolers,omitempty"`
}

// Facts derives the facts, and generates the credentials that are missing.
func (o *Observed) Facts() (*Facts, error) {
	credentials, err := o.credentials()
	if err != nil {
		return nil, err
	}
	facts := &Facts{Pins: o.nextPins(), Credentials: credentials, Gate: o.decideStart().Gate, Replicas: o.replicas()}
	if facts.Upgrade.isUnderWay() {
		facts.Gate = protocol.Startup{State: protocol.StartNone}
	}
	if facts.Gate.State == protocol.StartAll {
		facts.Initialized, facts.Members = true, facts.Replicas
	}
	facts.HeldPoolers, facts.Briefing, facts.StandbyLogin = o.heldPoolers(), o.briefing(), o.standbyFact()
	facts.Claims, facts.ClaimTemplate, facts.PinsUID = o.claimFacts(), o.claimTemplateFact(), o.pinsUID()
	facts.Stopped, facts.StorageSize, facts.SettingsInEffect = o.isStopped(), o.storageSize(), o.settingsInEffect()
	if trial := o.trial(); trial.accepted && facts.Gate.State == protocol.StartAll {
		facts.SettingsAccepted = trial.proposed
	}
	facts.Rehearsal, err = o.rehearsal(facts.Pins, credentials.Authority)
	return facts, err
}

// WithoutCredentials returns the facts with a placeholder for each password, key and certificate.
func (f *Facts) WithoutCredentials() *Facts {
	const placeholder = "GENERATED"
	pair := pki.KeyPair{Certificate: placeholder, Key: placeholder}
	public := *f
	public.Credentials = Credentials{Password: placeholder, Authority: pair, Member: pair, Custom: f.Custom}
	if f.Custom.Served != nil {
		public.Custom.Served = &pair
	}
	if f.Rehearsal != nil {
		public.Rehearsal = &Rehearsal{Attempt: f.Rehearsal.Attempt, Login: pair}
	}
	public.Briefing = Briefing{Stamp: f.Briefing.Stamp}
	return &public
}

func (o *Observed) decideStart() startup.Decision {
	if o.isStopped() || o.pins().Upgrade.isUnderWay() {
		return startup.Decision{Gate: protocol.Startup{State: protocol.StartNone}}
	}
	return startup.Decide(o.startInput())
}

func (o *Observed) startInput() startup.Cluster {
	input := startup.Cluster{
		UID: string(o.Resource.UID), Gate: o.gate(), HadData: o.Resource.Status.Initialized || o.inheritsData(),
		AcceptedLoss: o.Resource.Annotations[AcceptLossAnnotation],
	}
	if config := o.patroniState("config"); config != nil {
		// A token is for one database, even if the same claims are emptied again.
		input.UID += patroni.SystemID(config)
	}
	counted := o.countedVolumes()
	for ordinal := range max(int(o.Resource.Spec.Instances), o.lastVolume(mostMembers)+1) {
		member := startup.Member{
			Name: o.memberName(ordinal), Blank: isBlank(o.Claims[ordinal]), Retired: ordinal >= counted, Leading: o.isLeading(ordinal),
		}
		if claim := o.Claims[ordinal]; claim != nil {
			member.ClaimUID = string(claim.UID)
		}
		if pod := o.Pods[ordinal]; pod != nil && !o.isOfOldVersion(pod) {
			member.Report = protocol.VolumeReportIn(pod.Annotations)
			member.Retired = member.Retired || isOutdated(member)
		}
		input.Members = append(input.Members, member)
	}
	return input
}
