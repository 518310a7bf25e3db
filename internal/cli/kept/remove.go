package kept

import (
	"context"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// Find returns what a name stands for: the data of a resource, given as "name" or "Kind/name", or one object,
// as in "pvc/name". It fails unless that may be removed.
func (s Store) Find(ctx context.Context, namespace, name string) (Data, error) {
	all, err := s.all(ctx, namespace)
	if err != nil {
		return Data{}, err
	}
	var whole, named Data
	for _, data := range all {
		switch part := data.named(name); {
		case len(part.Objects) == 0:
		case len(named.Objects) > 0:
			return Data{}, fmt.Errorf("%s can mean the data of %s or of %s: give the kind too, or name the object", name, named.Resource, part.Resource)
		default:
			whole, named = data, part
		}
	}
	if len(named.Objects) == 0 {
		return Data{}, fmt.Errorf("nothing is kept of %s in the namespace %s", name, namespace)
	}
	if err := s.newGuard().check(ctx, named); err != nil {
		return Data{}, err
	}
	// Without its pins, a volume could be started with another version or C library.
	if first := whole.Objects[0]; first.Kind == claimKind && named.Objects[0].Kind == configMapKind {
		return Data{}, fmt.Errorf("%s stays, because %s needs it", named.Objects[0], first)
	}
	return named, nil
}

// named is the part of the data that a name stands for. A bare name can only be that of the whole.
func (d Data) named(name string) Data {
	kind, own, hasKind := strings.Cut(name, "/")
	if strings.EqualFold(kind, "pvc") {
		kind = claimKind
	}
	is := func(record string) bool {
		itsKind, itsName, _ := strings.Cut(record, "/")
		return hasKind && own == itsName && strings.EqualFold(kind, itsKind)
	}
	if !is(d.Resource) && (hasKind || !strings.HasSuffix(d.Resource, "/"+name)) {
		d.Objects = slices.DeleteFunc(slices.Clone(d.Objects), func(object Object) bool { return !is(object.Resource) && !is(object.Kind+"/"+object.Name) })
	}
	return d
}

// Remove deletes the very objects that were found, and looks again before each whether it may. The claims go first: what is
// left after an interruption is then never a volume without its pins and passwords. It returns what remains, also after an error.
func (s Store) Remove(ctx context.Context, data Data, removed func(Object)) (remains []string, err error) {
	backups := s.backupsOf(ctx, data) // Only the pins say where they are.
	guard, gone := s.newGuard(), []Object{}
	for _, object := range data.Objects {
		if err = guard.check(ctx, data); err != nil {
			break
		}
		doomed := &metav1.PartialObjectMetadata{ObjectMeta: metav1.ObjectMeta{Namespace: data.Namespace, Name: object.Name}}
		doomed.SetGroupVersionKind(corev1.SchemeGroupVersion.WithKind(object.Kind))
		if err = client.IgnoreNotFound(s.Client.Delete(ctx, doomed, client.Preconditions{UID: &object.UID})); err != nil {
			err = fmt.Errorf("deleting %s: %w", object, err)
			break
		}
		gone = append(gone, object)
		removed(object)
	}
	if len(gone) == 0 {
		return nil, err
	}
	return slices.Concat(s.otherData(ctx, data.Namespace), s.copiesOf(ctx, data), s.tracesOf(ctx, data, gone), backups, s.dependentsOf(ctx, data)), err
}
