package volumes

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	v1 "github.com/pgsteady/pgsteady/api/v1"
	"github.com/pgsteady/pgsteady/engine"
	"github.com/pgsteady/pgsteady/internal/operator/cluster/members"
	"github.com/pgsteady/pgsteady/internal/operator/rotation"
	"github.com/pgsteady/pgsteady/internal/protocol"
)

const (
	mebibyte = 1 << 20
	gibibyte = 1 << 30
	// leadTime is how long before it would be full a volume grows at the latest. A resize takes minutes.
	leadTime = 15 * time.Minute
	// ebsCooldown keeps within both limits that EBS has had: one modification in six hours, and four in a day.
	ebsCooldown = 6 * time.Hour
)

var ebsProvisioners = []string{"ebs.csi.aws.com", "ebs.csi.eks.amazonaws.com", "kubernetes.io/aws-ebs"}

// autoGrow is nil if the spec has none for this volume.
func (k kind) autoGrow() *v1.AutoGrow { return cmp.Or(k.wanted, &v1.Volume{}).AutoGrow }

func (k kind) cooldown() time.Duration {
	if given := k.autoGrow().Cooldown; given != "" {
		return rotation.Duration(given)
	}
	for _, claim := range k.claims.Of(k.Members.Ordinals) {
		if class := k.Classes[classOf(claim)]; class != nil && slices.Contains(ebsProvisioners, class.Provisioner) {
			return ebsCooldown
		}
	}
	return 0
}

// lacksRoom discounts what passes: the second copy on a member that is rebuilt, and the rate at which a replica catches up.
func (k kind) lacksRoom(ordinal int) bool {
	usage := k.usage(ordinal)
	free := float64(usage.Size) * float64(100-usage.Percent) / 100
	isInService := !k.Initialized || members.IsReady(k.Members.Pods[ordinal])
	fillsSoon := k.Members.Name(ordinal) == k.Members.Leader && free < float64(usage.Rate)*leadTime.Hours()
	return usage.Full || isInService && (usage.Percent >= protocol.FillingPercent || fillsSoon)
}

// grown applies autoGrow.
func (k kind) grown(volume Volume, ordinals []int) Volume {
	autoGrow := k.autoGrow()
	if volume.Grown != nil && (autoGrow == nil || isLess(autoGrow.Limit, *volume.Grown)) {
		// What is no longer allowed, and was never granted, is given up.
		allowed := cmp.Or(autoGrow, &v1.AutoGrow{}).Limit
		if got := k.claims.Of(ordinals).smallest(); got != nil && isLess(allowed, *got) {
			allowed = *got
		}
		asked := *volume.Grown
		volume.Grown = nil
		volume = volume.GrownTo(asked, &v1.AutoGrow{Limit: allowed})
	}
	if autoGrow == nil || k.Members.Now.Before(volume.Resized.Add(k.cooldown())) {
		return volume
	}
	next := volume
	for ordinal, claim := range k.claims.Of(ordinals) {
		if next = next.GrownTo(k.needed(ordinal, claim, volume), autoGrow); isLess(volume.size(), next.size()) {
			next.Resized = k.now()
		}
	}
	return next
}

// needed follows from a member's report alone, so one from before the last growth asks for no other.
func (k kind) needed(ordinal int, claim *corev1.PersistentVolumeClaim, volume Volume) resource.Quantity {
	usage, capacity := k.usage(ordinal), *claim.Status.Capacity.Storage()
	isResizing, isSharedDisk := isLess(capacity, volume.size()), usage.Size > capacity.Value()+capacity.Value()/4
	if usage.Size == 0 || isResizing || isSharedDisk || !k.lacksRoom(ordinal) {
		return resource.Quantity{}
	}
	// It is to last until the next growth may come, but one burst must not cost much.
	step := min(max(int64(float64(usage.Rate)*max(k.cooldown(), time.Hour).Hours()), usage.Size/4), usage.Size)
	return roundUp(usage.Size + max(step, 256*mebibyte))
}

// roundUp gives whole gibibytes, as clouds do, except for a small volume.
func roundUp(bytes int64) resource.Quantity {
	unit := int64(gibibyte)
	if bytes < unit {
		unit = 128 * mebibyte
	}
	return *inWhole(unit, bytes)
}

func inWhole(unit, bytes int64) *resource.Quantity {
	return resource.NewQuantity((bytes+unit-1)/unit*unit, resource.BinarySI)
}

// GrownTo returns the volume with at least that size, as far as autoGrow, which may be nil, allows.
func (v Volume) GrownTo(size resource.Quantity, autoGrow *v1.AutoGrow) Volume {
	if limit := cmp.Or(autoGrow, &v1.AutoGrow{}).Limit; isLess(limit, size) {
		size = limit
	}
	if isLess(v.size(), size) {
		v.Grown = &size
	}
	return v
}

// Cooldown is the time until a volume that lacks room may grow again, or zero.
func (v Volumes) Cooldown(layout Layout) (wait time.Duration) {
	for _, k := range v.kinds() {
		if volume := k.in(&layout); volume != nil && k.autoGrow() != nil && slices.ContainsFunc(v.Members.Ordinals, k.lacksRoom) {
			wait = engine.Sooner(wait, volume.Resized.Add(k.cooldown()).Sub(v.Members.Now))
		}
	}
	return wait
}

// Growth is the status of the volumes that have autoGrow.
func (v Volumes) Growth(layout Layout) (all []v1.GrowthStatus) {
	for _, k := range v.kinds() {
		if volume := k.in(&layout); volume != nil && k.autoGrow() != nil {
			status := v1.GrowthStatus{Volume: k.name, Size: volume.size(), Limit: k.autoGrow().Limit}
			if !volume.Resized.IsZero() {
				status.Resized = new(metav1.NewTime(volume.Resized))
			}
			all = append(all, status)
		}
	}
	return all
}

// Growth is one step that autoGrow takes.
type Growth struct {
	Message string
	// IsNearLimit has the threshold of the alert in deploy/monitoring.
	IsNearLimit bool
}

// Growths are those from one layout to the next.
func (v Volumes) Growths(before, after Layout) (all []Growth) {
	for _, k := range v.kinds() {
		was, now := k.in(&before), k.in(&after)
		if was == nil || now == nil || now.Grown == nil || k.autoGrow() == nil || !isLess(was.size(), now.size()) {
			continue
		}
		limit := k.autoGrow().Limit
		all = append(all, Growth{
			fmt.Sprintf("the %s grows from %s to %s; %s.autoGrow.limit is %s", k.noun, new(was.size()), now.Grown, k.field, &limit),
			now.Grown.AsApproximateFloat64() >= 0.8*limit.AsApproximateFloat64(),
		})
	}
	return all
}

// UndoGrowth says how to stop asking more for a claim, or returns "" if nothing does.
func (v Volumes) UndoGrowth(name string) string {
	claim := v.Named(name)
	for _, k := range v.kinds() {
		if claim == nil || k.wanted == nil || k.named(name) == nil {
			continue
		}
		if size := sizeOf(claim); isLess(size, k.wanted.Size) {
			return fmt.Sprintf("set %s.size back to %s", k.field, &size)
		} else if k.autoGrow() != nil {
			return fmt.Sprintf("lower %s.autoGrow.limit to %s", k.field, &size)
		}
	}
	return ""
}
