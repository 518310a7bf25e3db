package engine

import (
	"context"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
)

// Unedited reports whether an object is desired just as when Apply last wrote it, whatever has become of it since.
func (p *Pass) Unedited(object *unstructured.Unstructured) bool {
	object = object.DeepCopy()
	last, _ := p.remembered(identify(object))
	return p.stamp(object) == nil && last.Sent == digestOfDesired(object)
}

// Settled reports whether Apply would send nothing for an object.
func (p *Pass) Settled(ctx context.Context, object *unstructured.Unstructured) (bool, error) {
	object = object.DeepCopy()
	if err := p.stamp(object); err != nil {
		return false, err
	}
	next, err := p.compare(ctx, object)
	return next == nil && err == nil, err
}
