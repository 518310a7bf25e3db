package fleet

import (
	"flag"
	"fmt"
	"path"
	"testing"
	"time"

	"github.com/go-logr/logr"
	"k8s.io/klog/v2"
	"sigs.k8s.io/controller-runtime/pkg/log"
)

var (
	small            = flag.Int("small", 100, "the clusters of the small fleet")
	large            = flag.Int("large", 1000, "the clusters of the large fleet")
	restTime         = flag.Duration("rest", 30*time.Second, "how long a fleet rests before its memory is read")
	edits            = flag.Int("edits", 10_000, "edits of the small fleet")
	strangers        = flag.Int("strangers", 10_000, "unrelated Secrets, ConfigMaps and pods beside the small fleet")
	profiles         = flag.String("profiles", "", "a directory for the operator's profiles")
	zalando          = flag.String("zalando", "", "the binary of Zalando's operator, to be measured too")
	zalandoManifests = flag.String("zalando-manifests", "", "the directory of its manifests")
)

// report prints at once, as a run takes long and a benchmark's log is cut short.
func report(b *testing.B, what, format string, values ...any) {
	fmt.Printf("%-8s %-58s %s\n", path.Base(b.Name()), what, fmt.Sprintf(format, values...))
}

// BenchmarkFleet gives each part a control plane of its own.
func BenchmarkFleet(b *testing.B) {
	log.SetLogger(logr.Discard())
	klog.SetLogger(logr.Discard())
	binary := build(b)
	var peer, few, many cost
	if *zalando != "" {
		b.Run("zalando", func(b *testing.B) { peer = measureZalando(b, *small) })
	}
	b.Run("small", func(b *testing.B) {
		f := newFleet(b, binary, *small)
		few = f.measureCreation(*small)
		f.measureRest()
		if *edits > 0 {
			f.measureEdits()
		}
		if *strangers > 0 {
			f.measureStrangers()
		}
	})
	b.Run("large", func(b *testing.B) {
		f := newFleet(b, binary, *large+newClusters)
		many = f.measureCreation(*large)
		f.measureRest()
		f.measureRepairs()
		f.measureHarmless()
	})
	if peer.cpu > 0 && few.cpu > 0 {
		report(b, "CPU for each cluster and each object, against Zalando's", "%.2f, %.2f", few.cpu.Seconds()/peer.cpu.Seconds(),
			few.per(few.objects).cpu.Seconds()/peer.per(peer.objects).cpu.Seconds())
	}
	if few.cpu > 0 && many.cpu > 0 {
		report(b, "CPU and time per cluster, large against small", "%.2f, %.2f", many.cpu.Seconds()/few.cpu.Seconds(), many.time.Seconds()/few.time.Seconds())
	}
}
