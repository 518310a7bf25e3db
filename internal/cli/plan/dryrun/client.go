// Package dryrun is a Kubernetes client that stores nothing. It reads each live object once, and
// keeps what is written in memory, where later reads find it. All that it sends is a dry run.
package dryrun

import (
	"cmp"
	"context"
	"maps"
	"net/http"
	"reflect"
	"slices"
	"strconv"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// Key names an object.
type Key struct {
	Kind schema.GroupVersionKind
	client.ObjectKey
}

// KeyOf returns the key of an object.
func KeyOf(object *unstructured.Unstructured) Key {
	return Key{object.GroupVersionKind(), client.ObjectKeyFromObject(object)}
}

// Compare orders keys by namespace, kind and name.
func (k Key) Compare(other Key) int {
	return cmp.Or(cmp.Compare(k.Namespace, other.Namespace), cmp.Compare(k.Kind.Kind, other.Kind.Kind), cmp.Compare(k.Name, other.Name))
}

func (k Key) blank() *unstructured.Unstructured {
	object := &unstructured.Unstructured{}
	object.SetGroupVersionKind(k.Kind)
	object.SetNamespace(k.Namespace)
	object.SetName(k.Name)
	return object
}

// A slot is the place of one object. In each of its fields, nil means that the object is absent.
type slot struct {
	live, current *unstructured.Unstructured
	// writes are the results of the client's writes. Those of Put, Edit and Remove are not among them.
	writes []*unstructured.Unstructured
	// reassigned is true once fields have changed their manager here, and so not on the server.
	reassigned bool
}

// shelf is the objects of one kind in one namespace, or in all.
type shelf struct {
	kind      schema.GroupVersionKind
	namespace string
}

// Client is not safe for concurrent use.
type Client struct {
	// Client makes a dry run of every write, also of those that this type does not implement.
	client.Client

	slots   map[shelf]map[string]*slot
	listed  map[shelf]bool
	indexes map[string]client.IndexerFunc
	version uint64
}

// New returns a dry-run client in front of an API server.
func New(server *rest.Config) (*Client, error) {
	server = rest.CopyConfig(server)
	server.Wrap(func(next http.RoundTripper) http.RoundTripper { return dryRuns{next} })
	live, err := client.New(server, client.Options{})
	return &Client{
		Client: live, slots: map[shelf]map[string]*slot{}, listed: map[shelf]bool{},
		indexes: map[string]client.IndexerFunc{}, version: 1 << 62, // Above every version of the server's.
	}, err
}

// Version grows with each change of an object.
func (s *Client) Version() uint64 { return s.version }

// Written lists the objects that the client has written or deleted, in order.
func (s *Client) Written() []Key {
	var keys []Key
	for place, slots := range s.slots {
		for name, slot := range slots {
			if len(slot.writes) > 0 {
				keys = append(keys, Key{place.kind, client.ObjectKey{Namespace: place.namespace, Name: name}})
			}
		}
	}
	slices.SortFunc(keys, Key.Compare)
	return keys
}

// History returns an object that has been read as it is on the server, and the result of each write
// of the client. nil stands for its absence. None of them may be changed.
func (s *Client) History(key Key) (live *unstructured.Unstructured, writes []*unstructured.Unstructured) {
	if known := s.known(key); known != nil {
		return known.live, known.writes
	}
	return nil, nil
}

// Put stores an object as if somebody else had written it.
func (s *Client) Put(object client.Object) error {
	kind, err := s.GroupVersionKindFor(object)
	if err != nil {
		return err
	}
	fields, err := runtime.DefaultUnstructuredConverter.ToUnstructured(object.DeepCopyObject())
	if err != nil {
		return err
	}
	stored := &unstructured.Unstructured{Object: fields}
	stored.SetGroupVersionKind(kind)
	s.store(s.note(KeyOf(stored), nil), stored)
	return nil
}

// Remove takes away an object that has been read, as if somebody else had deleted it.
func (s *Client) Remove(key Key) { s.store(s.note(key, nil), nil) }

// Current returns an object as it is now, or nil. It must not be changed.
func (s *Client) Current(ctx context.Context, key Key) (*unstructured.Unstructured, error) {
	found, err := s.load(ctx, key)
	if err != nil {
		return nil, err
	}
	return found.current, nil
}

func (s *Client) known(key Key) *slot { return s.slots[shelf{key.Kind, key.Namespace}][key.Name] }

// note takes what the server has only the first time, so that one plan sees one state.
func (s *Client) note(key Key, live *unstructured.Unstructured) *slot {
	place := shelf{key.Kind, key.Namespace}
	if s.slots[place] == nil {
		s.slots[place] = map[string]*slot{}
	}
	if s.slots[place][key.Name] == nil {
		s.slots[place][key.Name] = &slot{live: live, current: live}
	}
	return s.slots[place][key.Name]
}

// store gives a new version only to what has changed, as the API server does.
func (s *Client) store(into *slot, object *unstructured.Unstructured) {
	if object != nil && into.current != nil {
		object.SetResourceVersion(into.current.GetResourceVersion())
	}
	if reflect.DeepEqual(object, into.current) {
		return
	}
	s.version++
	if object != nil {
		object.SetResourceVersion(strconv.FormatUint(s.version, 10))
	}
	into.current = object
}

func (s *Client) write(into *slot, object *unstructured.Unstructured) {
	s.store(into, object)
	into.writes = append(into.writes, into.current)
}

func (s *Client) onShelf(wanted shelf) (objects []*unstructured.Unstructured) {
	places := []shelf{wanted}
	if wanted.namespace == "" {
		places = slices.DeleteFunc(slices.Collect(maps.Keys(s.slots)), func(place shelf) bool { return place.kind != wanted.kind })
	}
	for _, place := range places {
		for _, slot := range s.slots[place] {
			if slot.current != nil {
				objects = append(objects, slot.current)
			}
		}
	}
	return objects
}
