package cluster

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	storagev1 "k8s.io/api/storage/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	v1 "github.com/pgsteady/pgsteady/api/v1"
	"github.com/pgsteady/pgsteady/internal/operator/cluster/volumes"
	"github.com/pgsteady/pgsteady/internal/protocol"
)

const gibibyte = 1 << 30

// onVolumes gives every member a bound claim of a class, of which there are "standard", "fixed" and "ebs".
func onVolumes(size, class string) edit {
	return func(o *Observed) {
		isDefault := map[string]string{"storageclass.kubernetes.io/is-default-class": "true"}
		o.Classes = volumes.Classes{
			"standard": {ObjectMeta: metav1.ObjectMeta{Name: "standard", Annotations: isDefault}, AllowVolumeExpansion: new(true)},
			"fixed":    &storagev1.StorageClass{},
			"ebs":      {Provisioner: "ebs.csi.aws.com", AllowVolumeExpansion: new(true)},
		}
		for ordinal := range o.Pods {
			claim(ordinal, size, size)(o)
			o.Claims[ordinal].Spec.StorageClassName = &class
		}
	}
}

func growsTo(limit string) edit {
	return func(o *Observed) { o.Resource.Spec.Storage.AutoGrow = &v1.AutoGrow{Limit: resource.MustParse(limit)} }
}

// laidOut takes the JSON of the volume for the data.
func laidOut(data string) edit { return pin("layout", `{"data": `+data+`}`) }

func uses(size int64, percent int, rate int64) edit {
	return reports(1, protocol.InstanceStatus{Data: protocol.Usage{Size: size, Percent: percent, Rate: rate, Causes: "90% tables and indexes"}})
}

func resizedBefore(age time.Duration) edit {
	return laidOut(`{"size": "100Gi", "resized": "` + now.Add(-age).Format(time.RFC3339) + `"}`)
}

func TestAVolumeGrowsByItsUsageAndItsRate(t *testing.T) {
	const fileSystem = 98 * gibibyte
	filling := uses(fileSystem, 80, 0)
	for name, test := range map[string]struct {
		edits []edit
		want  string
	}{
		"with room":                           {[]edit{uses(fileSystem, 75, 0)}, "100Gi"},
		"by a quarter":                        {[]edit{filling}, "123Gi"},
		"for an hour at its rate":             {[]edit{uses(fileSystem, 80, 64*gibibyte)}, "162Gi"},
		"early, if it fills within minutes":   {[]edit{handOver(1), uses(fileSystem, 50, 256*gibibyte)}, "196Gi"},
		"not yet, if that takes an hour":      {[]edit{handOver(1), uses(fileSystem, 50, 32*gibibyte)}, "100Gi"},
		"not for a member that is rebuilt":    {[]edit{filling, downFor(1, time.Minute)}, "100Gi"},
		"not for a replica that catches up":   {[]edit{uses(fileSystem, 50, 256*gibibyte)}, "100Gi"},
		"up to the limit":                     {[]edit{filling, growsTo("110Gi")}, "110Gi"},
		"not without autoGrow":                {[]edit{filling, func(o *Observed) { o.Resource.Spec.Storage.AutoGrow = nil }}, "100Gi"},
		"not for a disk that others share":    {[]edit{uses(500*gibibyte, 90, 0)}, "100Gi"},
		"not again for a report from before":  {[]edit{filling, laidOut(`{"size": "100Gi", "grown": "123Gi"}`), onVolumes("123Gi", "standard")}, "123Gi"},
		"not while the last is outstanding":   {[]edit{uses(fileSystem, 95, 512*gibibyte), laidOut(`{"size": "100Gi", "grown": "123Gi"}`)}, "123Gi"},
		"at once after a resize":              {[]edit{filling, resizedBefore(time.Second)}, "123Gi"},
		"on EBS, not within six hours":        {[]edit{filling, onVolumes("100Gi", "ebs"), resizedBefore(5 * time.Hour)}, "100Gi"},
		"on EBS, for six hours at its rate":   {[]edit{uses(fileSystem, 80, 8*gibibyte), onVolumes("100Gi", "ebs"), resizedBefore(7 * time.Hour)}, "146Gi"},
		"not within the user's own cooldown":  {[]edit{filling, resizedBefore(time.Hour), func(o *Observed) { o.Resource.Spec.Storage.AutoGrow.Cooldown = "2h" }}, "100Gi"},
		"back to a limit that was never met":  {[]edit{laidOut(`{"size": "100Gi", "grown": "123Gi"}`), growsTo("100Gi")}, "100Gi"},
		"not back from a size that it has":    {[]edit{laidOut(`{"size": "100Gi", "grown": "123Gi"}`), onVolumes("123Gi", "standard"), growsTo("100Gi")}, "123Gi"},
		"nor for a raised size that is below": {[]edit{laidOut(`{"size": "50Gi", "grown": "123Gi"}`), onVolumes("123Gi", "standard")}, "123Gi"},
	} {
		t.Run(name, func(t *testing.T) {
			facts := factsOf(t, observed(append([]edit{size("100Gi"), onVolumes("100Gi", "standard"), growsTo("1Ti"), instances(4)}, test.edits...)...))
			require.Nil(t, facts.Move)
			require.Equal(t, []string{test.want, test.want, test.want},
				[]string{facts.Claims["pgsteady-shop-0"].Size, facts.Claims["pgsteady-shop-3"].Size, facts.NewClaims.Data.Size}, "a member, a new one, and a drill")
		})
	}
}

func TestAVolumeThatFillsNamesItsCauseAndItsRemedy(t *testing.T) {
	for name, test := range map[string]struct {
		edits []edit
		want  string
	}{
		"without growth": {nil, "free some space, or raise spec.storage.size"},
		"at the limit":   {[]edit{growsTo("100Gi")}, "free some space, or raise spec.storage.autoGrow.limit"},
		"in a cooldown":  {[]edit{growsTo("1Ti"), onVolumes("100Gi", "ebs"), resizedBefore(time.Hour)}, "it grows again at 17:00 UTC"},
		"while it grows": {[]edit{growsTo("1Ti"), laidOut(`{"size": "100Gi", "grown": "123Gi"}`), claim(1, "123Gi", "100Gi")}, "pgsteady-shop-1 is growing to 123Gi"},
	} {
		t.Run(name, func(t *testing.T) {
			state := StateOf(observed(append([]edit{size("100Gi"), onVolumes("100Gi", "standard"), uses(98*gibibyte, 85, 0)}, test.edits...)...))
			reason, message := state.Volumes.Warning(state.layoutOf)
			require.Equal(t, v1.ReasonDiskFilling, reason)
			require.Equal(t, "the volume of shop-1 is 85% full (90% tables and indexes); "+test.want, message)
		})
	}
	waiting := observed(size("100Gi"), onVolumes("100Gi", "ebs"), uses(98*gibibyte, 85, 0), growsTo("1Ti"), resizedBefore(time.Hour))
	require.Equal(t, 5*time.Hour, StateOf(waiting).nextLook())
}
