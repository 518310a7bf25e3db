package rules_test

import (
	"encoding/json"
	"testing"

	"github.com/stretchr/testify/require"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"

	"github.com/pgsteady/pgsteady/internal/protocol"
)

func TestSettingsReachPatroniOnlyAfterTheirCheck(t *testing.T) {
	stored := func(r rendered) string {
		return find[corev1.ConfigMap](r, "ConfigMap", "shop-patroni-config").Annotations["pgsteady.io/settings"]
	}
	const spec = "parameters: {work_mem: 2MB}"
	old, proposed := stored(render(t, "parameters: {work_mem: 1MB}")), stored(render(t, spec))
	for name, test := range map[string]struct {
		spec             string
		facts            facts
		workMem, onTrial string
	}{
		"a cluster that does not run": {spec, facts{}, "2MB", proposed},
		"not tried yet":               {spec, facts{"settingsInEffect": old}, "1MB", proposed},
		"others were accepted":        {spec, facts{"settingsInEffect": old, "settingsAccepted": old}, "1MB", proposed},
		"accepted":                    {spec, facts{"settingsInEffect": old, "settingsAccepted": proposed}, "2MB", proposed},
		"in effect":                   {spec, facts{"settingsInEffect": proposed}, "2MB", ""},
		"back to the defaults":        {"", facts{"settingsInEffect": old}, "", ""},
	} {
		r := renderWith(t, builtIn(t), shop(t, test.spec), &test.facts)
		require.Equal(t, test.workMem, r.patroni().PostgreSQL.Parameters["work_mem"], name)
		require.Equal(t, test.onTrial, find[corev1.ConfigMap](r, "ConfigMap", "shop-members").Data["settings"], name)
	}
}

func TestANewOperatorsOwnDefaultsNeedNoCheck(t *testing.T) {
	const spec = "parameters: {work_mem: 1MB}\n"
	// An older operator had fewer defaults, and stored no memory.
	const older = `{"hba":["hostssl all all all scram-sha-256"],"parameters":{"log_line_prefix":"%m [%p] %q%u@%d ",` +
		`"max_replication_slots":"70","max_slot_wal_keep_size":"256MB","max_wal_senders":"70","max_wal_size":"256MB",` +
		`"min_wal_size":"80MB","wal_keep_size":"128MB","work_mem":"1MB"}}`
	onTrial := func(spec, inEffect string) string {
		return find[corev1.ConfigMap](renderWith(t, builtIn(t), shop(t, spec), &facts{"settingsInEffect": inEffect}), "ConfigMap", "shop-members").Data["settings"]
	}
	require.Empty(t, onTrial(spec, older))
	require.Equal(t, "off", renderWith(t, builtIn(t), shop(t, spec), &facts{"settingsInEffect": older}).patroni().PostgreSQL.Parameters["huge_pages"])
	for _, changed := range []string{"parameters: {work_mem: 2MB}", "parameters: {work_mem: 1MB, jit: false}", "parameters: {work_mem: 1MB, huge_pages: try}", "parameters: {max_wal_senders: 70}", spec + "hba: []"} {
		require.NotEmpty(t, onTrial(changed, older), changed)
	}
	extended := renderWith(t, extendedBy(t, `parameters: jit: "off"`), shop(t, spec), &facts{"settingsInEffect": older})
	require.NotEmpty(t, find[corev1.ConfigMap](extended, "ConfigMap", "shop-members").Data["settings"], "a parameter from an extra rule")

	const sized = "parameters: {shared_buffers: 1GB, effective_cache_size: 1GB}\nresources: {limits: {hugepages-2Mi: 2Mi, memory: "
	before := find[corev1.ConfigMap](render(t, sized+"4Gi}}"), "ConfigMap", "shop-members").Data["settings"]
	require.Contains(t, onTrial(sized+"1Gi}}", before), `"memoryMegabytes":1026`)
}

func TestAWaitingPromotionReachesTheMembers(t *testing.T) {
	for promote, want := range map[string]string{"false": "", "true": "true"} {
		r := render(t, "source: {standby: {host: old, secretName: login, promote: "+promote+"}}")
		require.Equal(t, want, find[corev1.ConfigMap](r, "ConfigMap", "shop-members").Data[protocol.PromoteKey])
	}
}

func TestAvailabilityReachesPatroniAndChangesNoPod(t *testing.T) {
	r := render(t, "instances: 3\nreplication: {synchronous: 2, strict: true}\nfailover: {ttl: 1m1s, maximumLag: 2Ki}\nhibernated: true")
	var config map[string]json.RawMessage
	require.NoError(t, json.Unmarshal([]byte(find[corev1.ConfigMap](r, "ConfigMap", "shop-patroni-config").Annotations["config"]), &config))
	delete(config, "postgresql")
	requireYAML(t, `{ttl: 61, loop_wait: 2, retry_timeout: 18, maximum_lag_on_failover: 2048, check_timeline: true, failsafe_mode: true,
		synchronous_mode: quorum, synchronous_node_count: 2, synchronous_mode_strict: true}`, config)
	require.Zero(t, *find[appsv1.StatefulSet](r, "StatefulSet", "shop").Spec.Replicas)
	require.Equal(t, render(t, "").pod(), r.pod())
}

func TestCommitsWaitForAReplicaUnlessTheSpecSaysZero(t *testing.T) {
	for spec, want := range map[string]int{"instances: 1": 1, "instances: 2": 1, "instances: 2\nreplication: {synchronous: 0}": 0} {
		var config struct {
			Mode  string `json:"synchronous_mode"`
			Count int    `json:"synchronous_node_count"`
		}
		require.NoError(t, json.Unmarshal([]byte(find[corev1.ConfigMap](render(t, spec), "ConfigMap", "shop-patroni-config").Annotations["config"]), &config))
		require.Equal(t, want, config.Count, spec)
		require.Equal(t, want > 0, config.Mode == "quorum", spec)
	}
}

func TestASlotMayHoldHalfOfAVolumeThatHasOnlyWAL(t *testing.T) {
	parameters := renderWith(t, builtIn(t), shop(t, "storage: {size: 1Ti, wal: {size: 2Gi}}"), nil).patroni().PostgreSQL.Parameters
	require.Equal(t, [2]string{"1024MB", "512MB"}, [2]string{parameters["max_slot_wal_keep_size"], parameters["max_wal_size"]})
}

func TestWALGetsAQuarterOfTheVolumeAsItIs(t *testing.T) {
	for size, want := range map[int64][2]string{64 << 20: {"32MB", "32MB"}, 2 << 30: {"512MB", "512MB"}, 100 << 30: {"25600MB", ""}} {
		parameters := renderWith(t, builtIn(t), shop(t, "storage: {size: 1Ti}"), &facts{"walRoom": facts{"bytes": size, "isShared": true}}).patroni().PostgreSQL.Parameters
		require.Equal(t, want, [2]string{parameters["max_slot_wal_keep_size"], parameters["max_wal_size"]}, size)
	}
}
