package cluster

import (
	"cmp"

	"github.com/pgsteady/pgsteady/internal/kube/pki"
	"github.com/pgsteady/pgsteady/internal/operator/cluster/credentials"
	"github.com/pgsteady/pgsteady/internal/operator/cluster/extending"
	"github.com/pgsteady/pgsteady/internal/operator/cluster/imagecheck"
	"github.com/pgsteady/pgsteady/internal/operator/cluster/pins"
	"github.com/pgsteady/pgsteady/internal/operator/cluster/source"
	"github.com/pgsteady/pgsteady/internal/operator/cluster/upgrade"
	"github.com/pgsteady/pgsteady/internal/protocol"
)

// Facts are what the rules need beyond the resource: #Facts in rules/postgres/input.cue.
type Facts struct {
	pins.Pins               `json:",inline"`
	credentials.Credentials `json:",inline"`
	StorageFacts            `json:",inline"`

	PinsUID          string                   `json:"pinsUID,omitempty"`
	Startup          protocol.Startup         `json:"startup"`
	Stopped          bool                     `json:"stopped"`
	SettingsInEffect string                   `json:"settingsInEffect,omitempty"`
	SettingsAccepted string                   `json:"settingsAccepted,omitempty"`
	AssignedIDs      bool                     `json:"assignedIDs"`
	AgentConfig      AgentConfig              `json:"agentConfig"`
	StandbyLogin     *source.StandbyLogin     `json:"standbyLogin,omitempty"`
	BackupRequests   []protocol.BackupRequest `json:"backupRequests,omitempty"`
	// Rehearsal is the attempt whose check precedes a major upgrade. CheckLogin is for its Job, and for that of ImageCheck.
	Rehearsal  string            `json:"rehearsal,omitempty"`
	ImageCheck *imagecheck.Facts `json:"imageCheck,omitempty"`
	CheckLogin *pki.KeyPair      `json:"checkLogin,omitempty"`
	// Restore is the text of Pins.Restore, and Restoring is true while that is under way.
	Restore   string `json:"restore,omitempty"`
	Restoring bool   `json:"restoring,omitempty"`
	// OnlineState is the text of Pins.Online, and Online is there while that is under way.
	OnlineState string         `json:"onlineState,omitempty"`
	Online      *OnlineFacts   `json:"online,omitempty"`
	Takeover    *TakeoverFacts `json:"takeover,omitempty"`
	// Update is the text of Pins.Update.
	Update string `json:"update,omitempty"`
	// Extensions is what the members' image and settings have to provide.
	Extensions extending.Facts `json:"extensions"`
	// Drill is the attempt that is due.
	Drill           string   `json:"drill,omitempty"`
	Fenced          []string `json:"fenced,omitempty"`
	PodMonitors     bool     `json:"podMonitors"`
	HasLogicalSlots bool     `json:"hasLogicalSlots,omitempty"`
	PausedPoolers   []string `json:"pausedPoolers,omitempty"`
}

// AgentConfig has the text of each file of the agent's configuration, or "".
type AgentConfig struct {
	Backups string `json:"backups"`
	Origin  string `json:"origin"`
	Standby string `json:"standby"`
	// Stamp is that of the origin that the spec asks for.
	Stamp string `json:"stamp"`
}

// Facts derives the facts, and generates the credentials that are missing.
func (s State) Facts() (*Facts, error) {
	generated, err := s.Secrets.Ensure()
	if err != nil {
		return nil, err
	}
	spec := &s.Resource.Spec
	facts := &Facts{
		Pins: s.nextPins(), PinsUID: pins.UID(s.Resource, s.storedPins()), Credentials: generated,
		Startup: s.Startup.Allowed, Stopped: s.Stopped, Fenced: s.Members.Fenced,
		AgentConfig: s.agentConfig(), StandbyLogin: s.Standby.LoginFact(), BackupRequests: s.observed.BackupRequests,
		PausedPoolers: s.poolers().StayPaused(), PodMonitors: s.observed.PodMonitors, HasLogicalSlots: s.Members.Slots(s.Resource.Status.Slots).HasLogical,
	}
	facts.StorageFacts = s.storageFacts(facts.Pins)
	facts.OnlineState, facts.Online = protocol.Encode(facts.Pins.Online), s.onlineFacts(facts.Pins)
	facts.Takeover = s.takeoverFacts(facts.Pins.Takeover)
	facts.ImageCheck = s.imageFacts(facts.Pins)
	s.extend(facts)
	if facts.Startup.State == protocol.StartAll {
		facts.SettingsInEffect = s.Settings.InEffect
	}
	if facts.Pins.Restore.ID != "" {
		facts.Restore, facts.Restoring = protocol.Encode(&facts.Pins.Restore), facts.Pins.Restore.IsUnderWay()
	}
	if facts.Pins.Update.Phase != "" {
		facts.Update = protocol.Encode(&facts.Pins.Update)
	}
	// After an upgrade, a drill waits for a backup of the new version.
	if status := s.Backups.Status(); s.Backups.Invalid == nil && !s.Stopped && status != nil && status.RecoverableFrom != nil && facts.Upgrade == nil {
		facts.Drill = s.drill().Attempt()
	}
	if facts.StopsMembers() {
		facts.Startup = protocol.Startup{State: protocol.StartNone}
	}
	if facts.Startup.State == protocol.StartAll {
		if facts.Initialized = true; facts.Move == nil {
			facts.Members = facts.Replicas
		}
		if s.Settings.Accepted {
			facts.SettingsAccepted = s.Settings.Proposed
		}
	}
	if s.upgrade(facts.Pins).Phase() == upgrade.Checking && facts.Online == nil {
		facts.Rehearsal = upgrade.Attempt(spec)
	}
	if facts.Rehearsal != "" || facts.ImageCheck != nil && facts.ImageCheck.IsDue {
		facts.CheckLogin = &pki.KeyPair{}
		*facts.CheckLogin, err = s.Secrets.AdminLogin(s.Resource.Name+"-check-tls", generated.Authority)
	}
	return facts, err
}

// nextPins are those to store in this pass.
func (s State) nextPins() pins.Pins {
	next := s.Pins
	next.Restore = s.restore().Next()
	if s.needsOrigin() || next.Source == "" {
		next.Source = s.Standby.Digest()
	}
	if s.needsOrigin() {
		next.Installation = cmp.Or(next.Installation, s.Resource.Status.Installation)
		if next.Installation == "" && s.Standby.MayHaveForeignMarks() {
			next.Installation = string(s.Resource.UID)
		}
	}
	next.Standby, next.Resolved = s.Standby.NextPhase(), cmp.Or(pins.Resolve(next, s.Members), next.Resolved)
	if s.Startup.Allowed.State == protocol.StartInitialize || !next.Initialized && s.Allowed.State == protocol.StartNone {
		next.Standby = s.Standby.FirstPhase()
	}
	next = s.withTurn(s.withTakeover(next))
	upgraded := s.upgrade(next).Next()
	if next.Upgrade = upgraded.State; upgraded.Version != next.Version {
		next = next.Upgraded(upgraded.Version, upgraded.Image)
	}
	next.Online = s.nextOnline(next)
	layout, moving := s.move(next).Next()
	next.Layout, next.Move = &layout, moving
	return next
}

func (s State) agentConfig() AgentConfig {
	config := AgentConfig{Backups: protocol.Encode(s.Backups.Config), Standby: protocol.Encode(s.Standby.Login())}
	if s.needsOrigin() {
		origin, stamp := s.Standby.Origin(s.Backups)
		config.Origin, config.Stamp = protocol.Encode(origin), stamp
	}
	return config
}

// WithoutCredentials returns the facts with a placeholder for each password, key and certificate.
func (f *Facts) WithoutCredentials() *Facts {
	const placeholder = "GENERATED"
	pair := pki.KeyPair{Certificate: placeholder, Key: placeholder}
	public := *f
	public.Credentials = credentials.Credentials{Password: placeholder, Authority: pair, Member: pair, Custom: f.Custom, Superuser: f.Superuser}
	if f.Superuser.Other != "" {
		public.Superuser.Other = placeholder
	}
	if f.Custom.Served != nil {
		public.Custom.Served = &pair
	}
	if f.CheckLogin != nil {
		public.CheckLogin = &pair
	}
	public.AgentConfig = AgentConfig{Stamp: f.AgentConfig.Stamp}
	return &public
}
