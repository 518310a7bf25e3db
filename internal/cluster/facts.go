package cluster

import (
	"crypto/rand"
	"strconv"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/pgsteady/pgsteady/internal/patroni"
	"github.com/pgsteady/pgsteady/internal/pki"
	"github.com/pgsteady/pgsteady/internal/start"
)

// AcceptLossAnnotation on a resource holds the token with which a person accepts a loss of data.
const AcceptLossAnnotation = "pgsteady.io/accept-loss"

// Facts are what the rules need beyond the resource: #Facts in rules/postgres/input.cue.
type Facts struct {
	Pins        `json:",inline"`
	Credentials `json:",inline"`

	Replicas         int                `json:"replicas"`
	Gate             start.Gate         `json:"gate"`
	Claims           map[string]Storage `json:"claims,omitempty"`
	ClaimTemplate    *Storage           `json:"claimTemplate,omitempty"`
	Stopped          bool               `json:"stopped"`
	StorageSize      *resource.Quantity `json:"storageSize,omitempty"`
	SettingsInEffect string             `json:"settingsInEffect,omitempty"`
	SettingsAccepted string             `json:"settingsAccepted,omitempty"`
	AssignedIDs      bool               `json:"assignedIDs"`
}

// Pins are what a cluster keeps from its creation, for as long as it has volumes.
type Pins struct {
	Version     int    `json:"version"`
	Image       string `json:"image,omitempty"`
	AgentImage  string `json:"agentImage,omitempty"`
	Initialized bool   `json:"initialized"`
	// Members is how many volumes count, or zero for all.
	Members int `json:"members,omitempty"`
}

// Credentials are generated once, and read back from their Secrets ever after.
type Credentials struct {
	Password  string      `json:"password"`
	Authority pki.KeyPair `json:"authority"`
	Member    pki.KeyPair `json:"member"`
}

// Facts derives the facts, and generates the credentials that are missing.
func (o *Observed) Facts() (*Facts, error) {
	credentials, err := o.credentials(o.Now)
	if err != nil {
		return nil, err
	}
	facts := &Facts{Pins: o.pins(), Credentials: credentials, Gate: o.decideStart().Gate, Replicas: o.replicas()}
	if facts.Gate.State == start.Open {
		facts.Initialized, facts.Members = true, facts.Replicas
	}
	facts.Claims, facts.ClaimTemplate = o.claimFacts(), o.claimTemplateFact()
	facts.Stopped, facts.StorageSize, facts.SettingsInEffect = o.isStopped(), o.storageSize(), o.settingsInEffect()
	if trial := o.trial(); trial.accepted && facts.Gate.State == start.Open {
		facts.SettingsAccepted = trial.proposed
	}
	return facts, nil
}

// WithoutCredentials returns the facts with a placeholder for each password, key and certificate.
func (f *Facts) WithoutCredentials() *Facts {
	const placeholder = "GENERATED"
	pair := pki.KeyPair{Certificate: placeholder, Key: placeholder}
	public := *f
	public.Credentials = Credentials{Password: placeholder, Authority: pair, Member: pair}
	return &public
}

// pins bind the resource that made them, and a successor only if they come with data.
func (o *Observed) pins() Pins {
	fresh := Pins{Version: o.Resource.Spec.Version.IntValue()}
	if inEffect := o.Resource.Status.Version; inEffect != 0 {
		fresh.Version = int(inEffect)
	}
	kept := o.configMaps[o.Resource.Name+"-pins"]
	if kept == nil {
		return fresh
	}
	pins := Pins{Image: kept.Data["image"], AgentImage: kept.Data["agentImage"], Initialized: kept.Data["initialized"] == "true"}
	pins.Version, _ = strconv.Atoi(kept.Data["version"])
	pins.Members, _ = strconv.Atoi(kept.Data["members"])
	pins.Members = min(pins.Members, mostMembers)
	if pins.Version == 0 || o.Resource.Status.Version == 0 && (!pins.Initialized || o.lastVolume(mostMembers) < 0) {
		return fresh
	}
	return pins
}

func (o *Observed) decideStart() start.Decision {
	if o.isStopped() {
		return start.Decision{Gate: start.Gate{State: start.Closed}}
	}
	input := start.Cluster{
		UID: string(o.Resource.UID), Gate: o.gate(), HadData: o.Resource.Status.Initialized,
		AcceptedLoss: o.Resource.Annotations[AcceptLossAnnotation],
	}
	if config := o.patroniState("config"); config != nil {
		// A token is for one database, even if the same claims are emptied again.
		input.UID += patroni.SystemID(config)
	}
	counted := o.countedVolumes()
	for ordinal := range max(int(o.Resource.Spec.Instances), o.lastVolume(mostMembers)+1) {
		member := start.Member{
			Name: o.memberName(ordinal), Blank: isBlank(o.Claims[ordinal]), Retired: ordinal >= counted, Leading: o.isLeading(ordinal),
		}
		if claim := o.Claims[ordinal]; claim != nil {
			member.ClaimUID = string(claim.UID)
		}
		if pod := o.Pods[ordinal]; pod != nil {
			member.Report = start.ReportIn(pod.Annotations)
		}
		input.Members = append(input.Members, member)
	}
	return start.Decide(input)
}

func (o *Observed) credentials(now time.Time) (Credentials, error) {
	name := o.Resource.Name
	credentials := Credentials{Password: o.secretValue(name+"-superuser", "password")}
	if credentials.Password == "" {
		credentials.Password = rand.Text()
	}
	var err error
	if credentials.Authority, err = pki.EnsureAuthority(o.keyPair(AuthoritySecret(name)), name, now); err != nil {
		return Credentials{}, err
	}
	subject := pki.Subject{Role: "pgsteady_replication", Hosts: hostNames(name, o.Resource.Namespace)}
	credentials.Member, err = pki.EnsureCertificate(o.keyPair(name+"-members"), credentials.Authority, subject, now)
	return credentials, err
}

// AuthoritySecret is the name of the Secret with a cluster's certificate authority.
func AuthoritySecret(cluster string) string { return cluster + "-members-ca" }

func (o *Observed) secretValue(name, key string) string {
	if secret := o.secrets[name]; secret != nil {
		return string(secret.Data[key])
	}
	return ""
}

func (o *Observed) keyPair(secret string) pki.KeyPair {
	return pki.KeyPair{Certificate: o.secretValue(secret, corev1.TLSCertKey), Key: o.secretValue(secret, corev1.TLSPrivateKeyKey)}
}

func hostNames(cluster, namespace string) []string {
	hosts := []string{"localhost"}
	for _, service := range []string{cluster + "-rw", cluster + "-ro", "*." + cluster + "-members"} {
		qualified := service + "." + namespace
		hosts = append(hosts, service, qualified, qualified+".svc", qualified+".svc.cluster.local")
	}
	return hosts
}
