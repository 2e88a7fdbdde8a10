package quern

import (
	"errors"
	"fmt"

	"quern.example/quern/quernpb"
)

// Array returns an input that travels inside its request. [UploadArray] is for large ones.
func Array[T Element](elements []T) *quernpb.Array {
	return &quernpb.Array{ElementType: elementTypeOf[T](), Data: pack(elements)}
}

// Elements returns the elements of a fetched array, which must be of type T.
func Elements[T Element](array *quernpb.Array) ([]T, error) {
	if array == nil {
		return nil, errors.New("quern: there is no such array in the response")
	}
	if err := checkElementType[T]("the array", array.GetElementType()); err != nil {
		return nil, err
	}
	elements, _ := appendUnpacked([]T{}, array.GetData())
	for _, number := range array.GetNumbers() {
		elements = append(elements, T(number))
	}
	for _, decimal := range array.GetIntegers() {
		var element T
		if _, err := fmt.Sscan(decimal, &element); err != nil {
			return nil, fmt.Errorf("quern: the array's element %q: %w", decimal, err)
		}
		elements = append(elements, element)
	}
	if int64(len(elements)) < array.GetLength() {
		return nil, errors.New("quern: the array was kept but not fetched; use DownloadArray")
	}
	return elements, nil
}
