package overview

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/duration"
	"sigs.k8s.io/controller-runtime/pkg/client"

	v1 "github.com/pgsteady/pgsteady/api/v1"
	"github.com/pgsteady/pgsteady/internal/cli/colour"
	"github.com/pgsteady/pgsteady/internal/kube"
	"github.com/pgsteady/pgsteady/internal/operator/cluster"
)

// Fleet is all clusters, worst first.
type Fleet []Overview

// ReadFleet lists each kind once, however many clusters there are. It asks no member.
func ReadFleet(ctx context.Context, reader client.Reader) (Fleet, error) {
	resources, err := kube.List(ctx, reader, v1.PostgresKind)
	if err != nil {
		return nil, err
	}
	byCluster := map[client.ObjectKey]listed{}
	for _, resource := range resources {
		byCluster[client.ObjectKeyFromObject(resource)] = listed{}
	}
	for _, kind := range []schema.GroupVersionKind{kube.StatefulSetKind, kube.PodKind, kube.ConfigMapKind, kube.ClaimKind} {
		objects, err := kube.List(ctx, reader, kind, client.HasLabels{cluster.Label})
		if err != nil {
			return nil, err
		}
		for _, object := range objects {
			if own := byCluster[client.ObjectKey{Namespace: object.GetNamespace(), Name: object.GetLabels()[cluster.Label]}]; own != nil {
				own[kind] = append(own[kind], object)
			}
		}
	}
	behind, err := readBehind(ctx, reader)
	if err != nil {
		return nil, err
	}
	fleet, now := Fleet{}, time.Now()
	for _, resource := range resources {
		name := client.ObjectKeyFromObject(resource)
		fleet = append(fleet, ofListed(ctx, resource, byCluster[name], now).with(behind[name]))
	}
	slices.SortFunc(fleet, func(a, b Overview) int {
		return cmp.Or(a.Health.rank()-b.Health.rank(), strings.Compare(a.Namespace, b.Namespace), strings.Compare(a.Name, b.Name))
	})
	return fleet, nil
}

// listed is a cluster.Lister of objects that have been read already.
type listed map[schema.GroupVersionKind][]*unstructured.Unstructured

func (l listed) List(_ context.Context, kind schema.GroupVersionKind) ([]*unstructured.Unstructured, error) {
	return l[kind], nil
}

// ofListed gives a resource that cannot be decoded a row of its own, so that it hides no other.
func ofListed(ctx context.Context, stored *unstructured.Unstructured, objects listed, now time.Time) Overview {
	var observed *cluster.Observed
	resource, err := kube.Decode[v1.Postgres](stored)
	if err == nil {
		observed, err = cluster.Observe(ctx, objects, resource, now)
	}
	if err != nil {
		return Overview{
			Namespace: stored.GetNamespace(), Name: stored.GetName(), Reason: v1.ReasonInvalidSpec, Message: err.Error(), Health: Failing,
			Members: []cluster.Member{}, Attention: []Note{{v1.ReasonInvalidSpec, err.Error()}},
		}
	}
	return Of(cluster.StateOf(observed))
}

// Text has a line for each cluster, and a count of them.
func (f Fleet) Text(palette colour.Palette) string {
	if len(f) == 0 {
		return "There is no Postgres in any namespace.\n"
	}
	var rows, counts []string
	count := map[Health]int{}
	for _, o := range f {
		count[o.Health]++
		rows = append(rows, strings.Join([]string{
			o.Namespace, o.Name, string(o.Health), fmt.Sprintf("%d/%d", o.serving(), len(o.Members)), cmp.Or(o.Primary, "-"), o.worstLag(), o.backupAge(), o.headline(),
		}, "\t"))
	}
	lines := strings.Split(headedTable(palette, "NAMESPACE\tNAME\tHEALTH\tMEMBERS\tPRIMARY\tLAG\tLAST BACKUP\tATTENTION", rows), "\n")
	for at, o := range f {
		switch o.Health {
		case Down, Failing:
			lines[at+1] = palette.Red(lines[at+1])
		case Degraded, Warning:
			lines[at+1] = palette.Yellow(lines[at+1])
		}
	}
	for _, health := range worstFirst {
		if count[health] > 0 {
			counts = append(counts, fmt.Sprintf("%d %s", count[health], strings.ToLower(string(health))))
		}
	}
	return strings.Join(lines, "\n") + "\n" + strings.Join(counts, ", ") + f.countBehind() + "\n"
}

func (o Overview) worstLag() string {
	var worst cluster.Member
	for _, member := range o.Members {
		if member.LagBytes != nil && (worst.LagBytes == nil || *member.LagBytes > *worst.LagBytes) {
			worst = member
		}
	}
	return lag(worst)
}

func (o Overview) backupAge() string {
	switch {
	case o.Backups == nil:
		return "-"
	case o.Backups.Last == nil:
		return "none yet"
	}
	return duration.HumanDuration(max(0, o.now.Sub(o.Backups.Last.Finished.Time))) + " ago"
}

// headline is the operator's reason if it is not the plain Ready, and then those of the notes.
func (o Overview) headline() string {
	var reasons []string
	for _, note := range append([]Note{{Reason: o.Reason}}, o.Attention...) {
		if note.Reason == reasonBehind {
			note.Reason += " (" + string(o.Behind.Cause) + ")"
		}
		if note.Reason != v1.ReasonReady && !slices.Contains(reasons, note.Reason) {
			reasons = append(reasons, note.Reason)
		}
	}
	return cmp.Or(strings.Join(reasons, ", "), "-")
}
