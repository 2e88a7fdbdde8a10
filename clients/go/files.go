package quern

import (
	"context"
	"slices"
	"sync"
	"unicode/utf8"

	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protoreflect"

	"quern.example/quern/quernpb"
)

const (
	maxInlineBytes = 8 << 20
	// Files that each fit may together be too much for a message, as a table's columns can.
	maxTotalInlineBytes = 32 << 20
	smallFileBytes      = 64 << 10
)

// Text returns a file that holds UTF-8 text.
func Text(text string) *quernpb.File {
	return &quernpb.File{Source: &quernpb.File_Text{Text: text}}
}

// Data returns a file that holds any bytes, such as those from [os.ReadFile].
func Data(data []byte) *quernpb.File {
	return &quernpb.File{Source: &quernpb.File_Data{Data: data}}
}

// Contents returns the bytes of a file in a response, whether they came as text or as data.
func Contents(file *quernpb.File) []byte {
	if text := file.GetText(); text != "" {
		return []byte(text)
	}
	return file.GetData()
}

// largeFilesIn returns the files that cannot travel inside a request.
func largeFilesIn(request proto.Message) []*quernpb.File {
	room := maxTotalInlineBytes
	return slices.DeleteFunc(filesIn(request), func(file *quernpb.File) bool {
		size := len(file.GetText()) + len(file.GetData())
		fits := size <= max(min(room, maxInlineBytes), smallFileBytes)
		if fits {
			room -= size
		}
		return fits
	})
}

// uploadLargeFiles uploads a request's large files. It returns a request that has handles in their
// place, and those handles for the caller to discard.
func uploadLargeFiles[Request proto.Message](ctx context.Context, c *Client, request Request) (Request, []string, error) {
	if len(largeFilesIn(request)) == 0 {
		return request, nil, nil
	}
	request = proto.CloneOf(request)
	var uploads []string
	for _, file := range largeFilesIn(request) {
		name, err := upload(ctx, c, quernpb.ElementType_ELEMENT_TYPE_UNSPECIFIED, Contents(file), "")
		if err != nil {
			c.discard(ctx, uploads...)
			return request, nil, err
		}
		uploads = append(uploads, name)
		file.Source = &quernpb.File_Handle{Handle: name}
	}
	return request, uploads, nil
}

// downloadResultFiles swaps the handles of a response's files for their contents, and frees them.
func (c *Client) downloadResultFiles(ctx context.Context, response proto.Message) error {
	var (
		files []*quernpb.File
		names []string
	)
	for _, file := range filesIn(response) {
		if name := file.GetHandle(); name != "" {
			files, names = append(files, file), append(names, name)
		}
	}
	defer c.discard(ctx, names...)
	for i, file := range files {
		data, err := c.DownloadFile(ctx, names[i])
		if err != nil {
			return err
		}
		if utf8.Valid(data) {
			file.Source = &quernpb.File_Text{Text: string(data)}
		} else {
			file.Source = &quernpb.File_Data{Data: data}
		}
	}
	return nil
}

// filesIn returns the files at any depth of a message.
func filesIn(message proto.Message) []*quernpb.File {
	if file, ok := message.(*quernpb.File); ok {
		return []*quernpb.File{file}
	}
	var files []*quernpb.File
	visit := func(value protoreflect.Value) { files = append(files, filesIn(value.Message().Interface())...) }
	m := message.ProtoReflect()
	for _, field := range fieldsWithFiles(m.Descriptor()) {
		if !m.Has(field) {
			continue
		}
		switch value := m.Get(field); {
		case field.IsMap():
			value.Map().Range(func(_ protoreflect.MapKey, entry protoreflect.Value) bool {
				visit(entry)
				return true
			})
		case field.IsList():
			for i := range value.List().Len() {
				visit(value.List().Get(i))
			}
		default:
			visit(value)
		}
	}
	return files
}

var fieldsWithFilesCache sync.Map

// fieldsWithFiles returns the fields of a type that can lead to a file, so that a search passes
// over a table's many cells. No message of the API contains itself.
func fieldsWithFiles(message protoreflect.MessageDescriptor) []protoreflect.FieldDescriptor {
	if cached, ok := fieldsWithFilesCache.Load(message); ok {
		return cached.([]protoreflect.FieldDescriptor)
	}
	var fields []protoreflect.FieldDescriptor
	for i := range message.Fields().Len() {
		field := message.Fields().Get(i)
		inner := field.Message()
		if inner != nil && (inner.FullName() == "quern.v1.File" || len(fieldsWithFiles(inner)) > 0) {
			fields = append(fields, field)
		}
	}
	fieldsWithFilesCache.Store(message, fields)
	return fields
}
