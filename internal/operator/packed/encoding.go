package packed

import (
	"math"
	"reflect"
	"strings"

	"github.com/fxamacker/cbor/v2"

	"github.com/pgsteady/pgsteady/internal/squeeze"
)

// mark is no UTF-8, so no text from an API server starts with it.
const mark = "\xff"

var (
	// Sorted, so that equal values give equal text.
	encoding, _ = cbor.EncOptions{Sort: cbor.SortBytewiseLexical}.EncMode()
	decoding, _ = cbor.DecOptions{
		DefaultMapType: reflect.TypeFor[map[string]any](), IntDec: cbor.IntDecConvertSignedOrFail, UTF8: cbor.UTF8DecodeInvalid,
		MaxNestedLevels: math.MaxUint16, MaxArrayElements: math.MaxInt32, MaxMapPairs: math.MaxInt32,
	}.DecMode()

	codec squeeze.Codec
)

// encode returns a string, because an unstructured object can hold no bytes.
func encode(sort string, value any) (string, error) {
	encoded, err := encoding.Marshal(value)
	return mark + codec.Compress(sort, encoded), err
}

func isEncoded(text string) bool { return strings.HasPrefix(text, mark) }

func decode[T any](text string) (value T, err error) {
	encoded, err := codec.Expand(strings.TrimPrefix(text, mark))
	if err == nil {
		err = decoding.Unmarshal(encoded, &value)
	}
	return value, err
}
