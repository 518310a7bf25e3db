package cluster

import (
	"testing"

	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/pgsteady/pgsteady/engine"
	"github.com/pgsteady/pgsteady/internal/operator/cluster/volumes"
	"github.com/pgsteady/pgsteady/internal/protocol"
)

func TestTheSizeInEffectIsWhatAMemberAskedForAndGot(t *testing.T) {
	for name, test := range map[string]struct {
		edits []edit
		want  string
	}{
		"a raise that was not sent":     {[]edit{size("5Gi")}, "1Gi"},
		"a raise that was not granted":  {[]edit{claim(0, "5Gi", "1Gi")}, "1Gi"},
		"one volume has grown":          {[]edit{claim(1, "5Gi", "5Gi")}, "5Gi"},
		"a volume larger than asked":    {[]edit{claim(0, "1Gi", "1Ti")}, "1Gi"},
		"a new member without a volume": {[]edit{claim(2, "5Gi", "")}, "1Gi"},
		"no member has a volume":        {[]edit{noClaims, claim(0, "5Gi", "")}, "5Gi"},
		"a retired volume":              {[]edit{claim(3, "5Gi", "5Gi")}, "1Gi"},
	} {
		t.Run(name, func(t *testing.T) {
			require.Equal(t, test.want, StateOf(observed(test.edits...)).storageSize().String())
		})
	}
	require.Nil(t, StateOf(observed(noClaims)).storageSize())
}

func TestAClaimIsNeverAskedForWhatItCannotDo(t *testing.T) {
	class := func(manager string) edit {
		return func(o *Observed) {
			o.Claims[0].Spec.StorageClassName = new("old")
			o.Claims[0].ManagedFields = []metav1.ManagedFieldsEntry{{Manager: manager, FieldsV1: metav1.NewFieldsV1(`{"f:spec":{"f:storageClassName":{}}}`)}}
		}
	}
	newClass := func(o *Observed) { o.Resource.Spec.Storage.StorageClassName = new("new") }
	for name, test := range map[string]struct {
		edits []edit
		want  volumes.Claim
	}{
		"another spelling":               {[]edit{size("1024Mi")}, volumes.Claim{Size: "1Gi"}},
		"a bound claim grows":            {[]edit{size("2Gi")}, volumes.Claim{Size: "2Gi"}},
		"an unbound one waits":           {[]edit{size("2Gi"), claim(0, "1Gi", "")}, volumes.Claim{Size: "1Gi"}},
		"none shrinks":                   {[]edit{claim(0, "5Gi", "1Gi")}, volumes.Claim{Size: "5Gi"}},
		"the default class is not ours":  {[]edit{class("other")}, volumes.Claim{Size: "1Gi"}},
		"a predecessor's class stays":    {[]edit{class(engine.FieldManager)}, volumes.Claim{Size: "1Gi", StorageClassName: new("old")}},
		"a successor cannot choose anew": {[]edit{class("other"), newClass}, volumes.Claim{Size: "1Gi", StorageClassName: new("old")}},
	} {
		t.Run(name, func(t *testing.T) {
			require.Equal(t, test.want, factsOf(t, observed(test.edits...)).Claims["pgsteady-shop-0"])
		})
	}
}

func TestTheLiveClaimTemplateStaysAsItIs(t *testing.T) {
	template := func(o *Observed) {
		o.StatefulSet.Spec.VolumeClaimTemplates = []corev1.PersistentVolumeClaim{*o.Claims[0]}
	}
	require.Equal(t, volumes.Templates{Data: volumes.Claim{Size: "1Gi"}}, factsOf(t, observed(template, size("2Gi"))).ClaimTemplates)
}

func TestAStorageWarningLeadsWithTheMostUrgent(t *testing.T) {
	kept, overrun := reports(1, protocol.InstanceStatus{Kept: "/data/17.kept"}), protocol.InstanceStatus{Overrun: []string{"shop-2"}}
	for name, test := range map[string]struct {
		edits           []edit
		reason, message string
	}{
		"none":                    {nil, "", "^$"},
		"kept data":               {[]edit{kept}, "OldDataKept", "^shop-1 was rebuilt or restored, and /data/17.kept"},
		"WAL":                     {[]edit{kept, reports(0, overrun)}, "WALGivenUp", "^shop-2 fell behind.*; shop-1 was rebuilt"},
		"WAL from a rewind":       {[]edit{reports(1, protocol.InstanceStatus{Diverged: "/data/diverged"})}, "DivergedWALKept", "^shop-1 was rewound, and /data/diverged"},
		"a former primary's word": {[]edit{reports(1, overrun)}, "", "^$"},
		"a full disk":             {[]edit{reports(0, overrun), reports(2, protocol.InstanceStatus{DiskFull: true})}, "DiskFull", "^the volume of shop-2 is full.*fell behind"},
	} {
		t.Run(name, func(t *testing.T) {
			state := StateOf(observed(test.edits...))
			reason, message := state.Volumes.Warning(state.layoutOf)
			require.Equal(t, test.reason, reason)
			require.Regexp(t, test.message, message)
		})
	}
}
