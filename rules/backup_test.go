package rules_test

import (
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"

	"github.com/pgsteady/pgsteady/rules"
)

const (
	withBackup  = "backup: {repository: {s3: {bucket: backups, secretName: keys}}}"
	withStandby = "source: {standby: {host: old, secretName: login, slot: mine}}"
)

func (r rendered) orders() map[string]string {
	return find[corev1.ConfigMap](r, "ConfigMap", "shop-members").Data
}

func (r rendered) jobs() (jobs []batchv1.Job) {
	for _, object := range r.objects {
		if object.GetKind() == "Job" {
			jobs = append(jobs, find[batchv1.Job](r, "Job", object.GetName()))
		}
	}
	return jobs
}

func TestBackupsAndSourcesLeaveTheMembersPodAlone(t *testing.T) {
	for _, spec := range []string{
		withBackup, withStandby, "source: {backup: {cluster: old}}", "source: {import: {host: old, secretName: login, databases: [a]}}",
	} {
		r := render(t, spec)
		require.Equal(t, render(t, "").pod(), r.pod(), spec)
		require.NotEmpty(t, r.orders()["origin"], "without this, a member would run initdb")
	}
	require.Contains(t, render(t, withBackup).orders()["patroni.yaml"], "pgbackrest --config=/tmp/pgbackrest/archive.conf --stanza=pgsteady archive-push %p")
}

func TestAStandbyFollowsUntilItIsPromotedAndThenGetsItsOwnLogin(t *testing.T) {
	for phase, want := range map[string][2]bool{"Following": {true, true}, "Promoting": {false, true}, "": {false, false}} {
		r := renderWith(t, builtIn(t), shop(t, withStandby), &facts{"standby": phase, "standbyLogin": facts{"username": "a b", "sslmode": "prefer", "ca": ""}})
		follows := strings.Contains(find[corev1.ConfigMap](r, "ConfigMap", "shop-patroni-config").Annotations["config"], `"primary_slot_name":"mine"`)
		require.Equal(t, want, [2]bool{follows, strings.Contains(r.orders()["patroni.yaml"], "username: a b")}, phase)
		require.Contains(t, r.patroni().PostgreSQL.HBA, `hostssl replication "a b" all md5`)
	}
	_, err := rules.Render(builtIn(t), admitted(t, shop(t, "")), &facts{"standby": "Following"})
	require.ErrorContains(t, err, "spec.source.standby: the data is a standby's")
}

func TestMembersKeepTheirImageUntilAnUpgradeIsThrough(t *testing.T) {
	const placed = "podTemplate: {spec: {nodeSelector: {a: b}, securityContext: {runAsUser: 26}}}"
	during := func(more facts) rendered {
		observed := facts{"version": 15, "image": "old:15", "initialized": true}
		maps.Copy(observed, more)
		resource := shop(t, "image: new:17\nparameters: {log_line_prefix: $(HOME)}\n"+placed)
		return renderWith(t, builtIn(t), resource, &observed)
	}
	upgrade := facts{"attempt": "a", "version": 17, "image": "checked:17", "member": "shop-1"}
	for image, r := range map[string]rendered{"new:17": during(facts{"rehearsal": "a"}), "checked:17": during(facts{"upgrade": upgrade})} {
		require.Equal(t, "old:15", r.pod().Spec.Containers[0].Image)
		require.Len(t, r.jobs(), 1)
		job := r.jobs()[0].Spec.Template.Spec
		require.Equal(t, []string{"old:15", image}, []string{job.InitContainers[1].Image, job.Containers[0].Image})
		require.Equal(t, r.pod().Spec.SecurityContext, job.SecurityContext)
		require.Equal(t, r.pod().Spec.NodeSelector, job.NodeSelector)
		require.LessOrEqual(t, len(r.jobs()[0].Name)-len("shop"), 63-52, "the longest name")
		require.Equal(t, image == "checked:17", r.orders()["retired"] == "15")
		require.NotRegexp(t, `[^$]\$\(HOME`, strings.Join(job.Containers[0].Args, " "))
	}
	upgrade["refusal"] = "no"
	require.Empty(t, during(facts{"upgrade": upgrade}).jobs())
	require.NotContains(t, during(facts{"upgrade": upgrade}).orders(), "retired")
}

func TestOnlyTheContainerOfADrillThatRunsNoDataHasTheKeys(t *testing.T) {
	const spec = "backup: {repository: {azure: {account: acme, container: backups}}, drill: {check: {database: a, query: SELECT '$(HOME)' > ''}}}"
	require.Empty(t, render(t, spec).jobs(), "none is due")
	r := renderWith(t, builtIn(t), shop(t, spec), &facts{"drill": "due"})
	pod := r.jobs()[0].Spec.Template
	hasKeys := func(c corev1.Container) bool {
		return slices.ContainsFunc(c.VolumeMounts, func(m corev1.VolumeMount) bool { return m.Name == "pgsteady-backup" || m.Name == "pgsteady-keys" })
	}
	require.True(t, hasKeys(pod.Spec.InitContainers[1]))
	require.False(t, hasKeys(pod.Spec.Containers[0]))
	require.Contains(t, pod.Spec.Containers[0].Args, "--query=SELECT '$$(HOME)' > ''")
	for _, labels := range []map[string]string{pod.Labels, r.pod().Labels} {
		require.Equal(t, "true", labels["azure.workload.identity/use"])
	}
}
