package quern

import (
	"encoding/binary"
	"fmt"
	"slices"

	"quern.example/quern/quernpb"
)

// An Element is what the daemon's arrays can hold.
type Element interface {
	float64 | float32 | int32 | uint32 | int64 | uint64
}

func elementTypeOf[T Element]() quernpb.ElementType {
	switch any(T(0)).(type) {
	case float64:
		return quernpb.ElementType_ELEMENT_TYPE_F64
	case float32:
		return quernpb.ElementType_ELEMENT_TYPE_F32
	case int32:
		return quernpb.ElementType_ELEMENT_TYPE_I32
	case uint32:
		return quernpb.ElementType_ELEMENT_TYPE_U32
	case int64:
		return quernpb.ElementType_ELEMENT_TYPE_I64
	default:
		return quernpb.ElementType_ELEMENT_TYPE_U64
	}
}

func checkElementType[T Element](subject string, found quernpb.ElementType) error {
	switch found {
	case elementTypeOf[T]():
		return nil
	case quernpb.ElementType_ELEMENT_TYPE_UNSPECIFIED:
		return fmt.Errorf("quern: %s has no element type, so it cannot be read as %T", subject, T(0))
	default:
		return fmt.Errorf("quern: %s holds %v, not %T", subject, found, T(0))
	}
}

func sizeOf[T Element | byte]() int { return binary.Size(T(0)) }

// pack returns the little-endian bytes of elements.
func pack[T Element | byte](elements []T) []byte {
	data, _ := binary.Append(nil, binary.LittleEndian, elements) // Only types of no fixed size fail.
	return data
}

// appendUnpacked appends the whole elements in little-endian data, and returns the bytes left over.
func appendUnpacked[T Element | byte](elements []T, data []byte) ([]T, []byte) {
	start, count := len(elements), len(data)/sizeOf[T]()
	elements = slices.Grow(elements, count)[:start+count]
	used, _ := binary.Decode(data, binary.LittleEndian, elements[start:]) // The data is long enough.
	return elements, data[used:]
}
