package quern

import (
	"context"
	"io"
	"slices"

	"quern.example/quern/quernpb"
)

const chunkBytes = 2 << 20

// An UploadOption configures [UploadArray].
type UploadOption func(*uploadSettings)

type uploadSettings struct{ device string }

// ToDevice sends an array straight to one device, such as "cuda:0". By default it waits on the
// daemon's host until it is needed.
func ToDevice(device string) UploadOption {
	return func(s *uploadSettings) { s.device = device }
}

// UploadArray makes an array resident.
func UploadArray[T Element](ctx context.Context, c *Client, elements []T, options ...UploadOption) (*Handle, error) {
	var s uploadSettings
	for _, option := range options {
		option(&s)
	}
	return uploadHandle(ctx, c, elementTypeOf[T](), elements, s.device)
}

// UploadFile makes a file resident, so that many requests can name it with [Handle.File].
func (c *Client) UploadFile(ctx context.Context, data []byte) (*Handle, error) {
	return uploadHandle(ctx, c, quernpb.ElementType_ELEMENT_TYPE_UNSPECIFIED, data, "")
}

// DownloadArray returns the elements of a resident array, which must be of type T.
func DownloadArray[T Element](ctx context.Context, c *Client, name string) ([]T, error) {
	return download[T](ctx, c, name, func(found quernpb.ElementType) error {
		return checkElementType[T](name, found)
	})
}

// DownloadFile returns the bytes of a resident file, or the little-endian bytes of an array.
func (c *Client) DownloadFile(ctx context.Context, name string) ([]byte, error) {
	return download[byte](ctx, c, name, func(quernpb.ElementType) error { return nil })
}

// Describe returns the element type and the size in bytes of a resident array or file.
// A file's type is unspecified.
func (c *Client) Describe(ctx context.Context, name string) (quernpb.ElementType, int64, error) {
	request := &quernpb.DownloadRequest{Handle: name, LimitBytes: new(int64(0))}
	var last *quernpb.DownloadResponse
	for response, err := range stream(ctx, c, c.data.Download, request) {
		if err != nil {
			return 0, 0, err
		}
		last = response
	}
	return last.GetElementType(), last.GetSizeBytes(), nil
}

func uploadHandle[T Element | byte](
	ctx context.Context, c *Client, elementType quernpb.ElementType, elements []T, device string,
) (*Handle, error) {
	var name string
	err := c.retrierFor(&quernpb.UploadRequest{}).do(ctx, func() (err error) {
		name, err = upload(ctx, c, elementType, elements, device)
		return err
	})
	if err != nil {
		return nil, err
	}
	return c.Adopt(name), nil
}

// upload makes one attempt, and returns the handle's name.
func upload[T Element | byte](
	ctx context.Context, c *Client, elementType quernpb.ElementType, elements []T, device string,
) (string, error) {
	requests, err := c.data.Upload(ctx)
	if err != nil {
		return "", err
	}
	size := int64(len(elements)) * int64(sizeOf[T]())
	err = requests.Send(&quernpb.UploadRequest{SizeBytes: size, ElementType: elementType, Device: device})
	for part := range slices.Chunk(elements, chunkBytes/sizeOf[T]()) {
		if err != nil {
			break
		}
		err = requests.Send(&quernpb.UploadRequest{Chunk: pack(part)})
	}
	if err != nil && err != io.EOF { // After io.EOF, the cause is in the response.
		return "", err
	}
	response, err := requests.CloseAndRecv()
	return response.GetHandle(), err
}

func download[T Element | byte](
	ctx context.Context, c *Client, name string, check func(quernpb.ElementType) error,
) ([]T, error) {
	var (
		elements []T
		size     int64
		partial  []byte // A chunk may end inside an element.
	)
	for response, err := range stream(ctx, c, c.data.Download, &quernpb.DownloadRequest{Handle: name}) {
		if err != nil {
			return nil, err
		}
		if elements == nil {
			if err := check(response.GetElementType()); err != nil {
				return nil, err
			}
			size = response.GetSizeBytes()
			elements = make([]T, 0, size/int64(sizeOf[T]()))
		}
		chunk := response.GetChunk()
		if len(partial) > 0 {
			chunk = append(partial, chunk...)
		}
		elements, partial = appendUnpacked(elements, chunk)
	}
	if received := int64(len(elements))*int64(sizeOf[T]()) + int64(len(partial)); received != size {
		return nil, protocolError("%s has %d bytes, but %d came", name, size, received)
	}
	return elements, nil
}
