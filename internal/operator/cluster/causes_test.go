package cluster

import (
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/yaml"

	"github.com/pgsteady/pgsteady/engine"
	"github.com/pgsteady/pgsteady/internal/operator/cluster/members"
	"github.com/pgsteady/pgsteady/internal/protocol"
)

// failure is a way in which shop-2 does not start.
type failure struct {
	// states are the statuses that its pod goes through meanwhile, in YAML. With none, there is no pod.
	states []string
	// events are each "Type Reason message", oldest first.
	events          []string
	edit            edit
	reason, message string
}

// verdict is that of a cluster whose shop-2 fails, after some edits.
func (f failure) verdict(t *testing.T, state string, edits ...edit) engine.Verdict {
	o := observed(edits...)
	o.StatefulSet.UID, o.Pods[2].UID = "set", "pod"
	o.Pods[2].Status, o.Pods[2].Annotations = corev1.PodStatus{}, map[string]string{}
	require.NoError(t, yaml.UnmarshalStrict([]byte(state), &o.Pods[2].Status))
	if state == "" {
		noPod(2)(o)
	}
	if f.edit != nil {
		f.edit(o)
	}
	var events []corev1.Event
	for at, text := range f.events {
		words := strings.SplitN(text, " ", 3)
		events = append([]corev1.Event{{Type: words[0], Reason: words[1], Message: words[2], LastTimestamp: metav1.Unix(int64(at+1), 0)}}, events...)
	}
	s := StateOf(o)
	s.Members.FromEvents = map[string]members.Cause{}
	for _, inquiry := range s.Members.Inquiries(s.Volumes.Data) {
		s.Members.FromEvents[inquiry.Member] = s.Members.Answer(inquiry, events)
	}
	return s.Verdict()
}

func unscheduled(message string) []string {
	return []string{`conditions: [{type: PodScheduled, status: "False", message: "0/3 nodes are available: ` + message + `. preemption: 0/3 nodes"}]`}
}

func waitingFor(reason, message string) string {
	return "containerStatuses: [{name: postgres, image: 'typo:17', state: {waiting: {reason: " + reason + ", message: '" + message + "'}}}]"
}

// crashLoop has the three states of a container that keeps ending.
func crashLoop(list, name, end string) (states []string) {
	end = "{terminated: {" + end + "}}"
	for _, state := range []string{end, "{waiting: {reason: CrashLoopBackOff, message: back-off 20s}}, lastState: " + end, "{running: {}}, lastState: " + end} {
		states = append(states, list+": [{name: "+name+", state: "+state+"}]")
	}
	return states
}

const (
	refusedPod = `Warning FailedCreate create Pod shop-2 in StatefulSet shop failed error: pods "shop-2" is forbidden: ` +
		`exceeded quota: team, requested: pods=1, used: pods=7, limited: pods=2`
	missingMap = `Warning FailedMount MountVolume.SetUp failed for volume "dict" : configmap "words" not found`
	waitsForIt = "Normal ExternalProvisioning Waiting for a volume to be created"
)

var (
	creating = []string{waitingFor("PodInitializing", "")}
	sandbox  = `Warning FailedCreatePodSandBox Failed to create pod sandbox: rpc error: code = Unknown desc = sandbox "` + strings.Repeat("0a", 32) + `": `
)

var failures = map[string]failure{
	"a quota": {events: []string{refusedPod}, reason: "PodRefused", message: "exceeded quota: team, requested: pods=1, limited: pods=2)"},
	"a node":  {states: []string{"{phase: Failed, reason: OutOfcpu}"}, reason: "PodRefused", message: "(OutOfcpu)"},
	"no room": {states: unscheduled("3 Insufficient memory"), reason: "Unschedulable", message: "3 Insufficient memory)"},
	"no volume": {
		states: unscheduled("3 node(s) didn't find available persistent volumes to bind"), reason: "ClaimNotBound", message: "volumes to bind)",
	},
	"a provisioner that fails": {
		states: append(unscheduled("pod has unbound immediate PersistentVolumeClaims"), "phase: Pending"),
		edit: func(o *Observed) {
			for ordinal := range 3 {
				if ordinal == 2 || !o.Resource.Status.Initialized {
					claim(ordinal, "1Gi", "")(o)
				}
			}
			o.Claims[2].Annotations = map[string]string{"volume.kubernetes.io/selected-node": "a"}
		},
		events: []string{waitsForIt, "Warning ProvisioningFailed VolumeLimitExceeded, request id: 51-ab", waitsForIt},
		reason: "ClaimNotBound", message: "(VolumeLimitExceeded)",
	},
	"a mount": {
		states: creating, events: []string{missingMap, "Warning FailedMount Unable to attach or mount volumes: timed out"},
		reason: "MountFailed", message: `configmap "words" not found)`,
	},
	"an image": {
		states: []string{waitingFor("ErrImagePull", "not found"), waitingFor("ImagePullBackOff", "Back-off")},
		events: []string{`Warning Failed Failed to pull image "typo:17": Head 10.0.0.7: 401 Unauthorized`, "Warning Failed Error: ErrImagePull", "Normal Pulling Pulling"},
		reason: "ImageNotPulled", message: "cannot get the image typo:17 (401 Unauthorized)",
	},
	"a variable": {
		states: []string{waitingFor("CreateContainerConfigError", `secret "keys" not found`)}, reason: "ContainerNotStarted", message: `(secret "keys" not found)`,
	},
	"a command": {
		states: crashLoop("containerStatuses", "side", "reason: StartError, exitCode: 128, message: executable file not found"),
		reason: "ContainerNotStarted", message: "its container side (executable file not found)",
	},
	"no network": {states: creating, events: []string{sandbox + "no IP addresses"}, reason: "ContainerNotStarted", message: "sandbox: no IP addresses)"},
	"too little memory for a sandbox": {
		states: creating, events: []string{sandbox + "container init was OOM-killed (memory limit too low?)"}, reason: "OutOfMemory", message: "memory limit too low",
	},
	"too little memory": {states: crashLoop("containerStatuses", "postgres", "reason: OOMKilled, exitCode: 137"), reason: "OutOfMemory", message: "postgres was OOM-killed"},
	"an init container": {
		states: crashLoop("initContainerStatuses", "setup", "exitCode: 3, message: '12:00:01 password=secret'"),
		reason: "ContainerCrashed", message: "(exit code 3; see kubectl logs --previous -n data shop-2 -c setup)",
	},
	"the agent": {
		states: crashLoop("containerStatuses", "postgres", "exitCode: 1, message: '"+protocol.ExitPrefix+"the image has PostgreSQL 15'"),
		reason: "ContainerCrashed", message: "(the image has PostgreSQL 15; see",
	},
	"PostgreSQL": {
		states: []string{"phase: Running", crashLoop("containerStatuses", "postgres", "exitCode: 1")[2]},
		edit:   reports(2, protocol.InstanceStatus{PostgresError: "startup process (PID 71) was terminated by signal 9"}),
		reason: "PostgresFailed", message: "cannot start PostgreSQL (startup process was terminated by signal 9)",
	},
}

func TestTheVerdictNamesWhyAMemberDoesNotStart(t *testing.T) {
	midRollout := func(o *Observed) { edited("new")(o); o.Pods[2].Labels["controller-revision-hash"] = "new" }
	for moment, edits := range map[string][]edit{
		"at a start":   {successor, waitingToStart()},
		"running":      nil,
		"no primary":   {noLeader},
		"in a rollout": {midRollout},
	} {
		for name, f := range failures {
			t.Run(moment+"/"+name, func(t *testing.T) {
				states := f.states
				if states == nil {
					states = []string{""}
				}
				first := f.verdict(t, states[0], edits...)
				require.Equal(t, "Reconciling/"+f.reason, first.Condition+"/"+first.Reason, first.Message)
				require.Contains(t, first.Message, f.message)
				for _, state := range states[1:] {
					require.Equal(t, first, f.verdict(t, state, edits...), "the status must not change with each attempt")
				}
			})
		}
	}
}

func TestAFailureThatHasPassedIsNotNamed(t *testing.T) {
	for name, f := range map[string]failure{
		"a pod was made since":    {states: []string{""}, events: []string{refusedPod, "Normal SuccessfulCreate create Pod shop-2 in StatefulSet shop successful"}},
		"another pod was refused": {states: []string{""}, events: []string{strings.ReplaceAll(refusedPod, "shop-2", "shop-20")}},
		"the mount has worked":    {states: creating, events: []string{missingMap, "Normal Pulling Pulling image"}},
		"an init container is through": {
			states: []string{"initContainerStatuses: [{name: setup, state: {terminated: {exitCode: 0}}, lastState: {terminated: {exitCode: 1}}}]"},
		},
		"it was ready after the crash": {states: []string{`{conditions: [{type: Ready, status: "False", lastTransitionTime: "2026-03-02T11:00:00Z"}], ` +
			`containerStatuses: [{name: postgres, state: {running: {startedAt: "2026-03-01T00:00:00Z"}}, lastState: {terminated: {reason: OOMKilled}}}]}`}},
	} {
		t.Run(name, func(t *testing.T) { require.Equal(t, "MembersNotReady", f.verdict(t, f.states[0]).Reason) })
	}
}

func TestEventsAreReadOnlyForAMemberThatIsSlowToStart(t *testing.T) {
	inquiries := func(edits ...edit) []members.Inquiry {
		s := StateOf(observed(edits...))
		return s.Members.Inquiries(s.Volumes.Data)
	}
	createdAgo := func(age time.Duration) edit {
		return func(o *Observed) {
			o.Pods[1].CreationTimestamp = metav1.NewTime(now.Add(-age))
			o.Pods[1].Status = corev1.PodStatus{ContainerStatuses: []corev1.ContainerStatus{{State: corev1.ContainerState{Waiting: &corev1.ContainerStateWaiting{}}}}}
		}
	}
	asleep := func(o *Observed) { *o.StatefulSet.Spec.Replicas = 0; clear(o.Pods) }
	require.Empty(t, inquiries())
	require.Empty(t, inquiries(hibernated, asleep))
	require.Equal(t, []members.Inquiry{{Member: "shop-1"}}, inquiries(createdAgo(time.Second)))
	require.Equal(t, []members.Inquiry{{Member: "shop-1", IsDue: true}}, inquiries(createdAgo(time.Minute)))
	require.Equal(t, members.EventsPeriod, StateOf(observed(createdAgo(time.Second))).nextLook())
}
