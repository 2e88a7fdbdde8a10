package quern

import (
	"slices"

	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protoreflect"
	"google.golang.org/protobuf/types/descriptorpb"

	"quern.example/quern/quernpb"
)

// isIdempotent reports whether a request may be sent again when the daemon may already have carried
// it out. It may not unless its method says so, as proto/quern/v1/idempotency.proto describes.
func isIdempotent(request proto.Message) bool {
	message := request.ProtoReflect()
	if _, ok := request.(*quernpb.Work); ok {
		return holdsIdempotent(message, message.WhichOneof(message.Descriptor().Oneofs().Get(0)))
	}
	method := methodTaking(message.Descriptor())
	if method == nil {
		return false
	}
	options := method.Options().(*descriptorpb.MethodOptions)
	if proto.HasExtension(options, quernpb.E_Idempotent) {
		return follows(message, proto.GetExtension(options, quernpb.E_Idempotent).(*quernpb.IdempotencyRule))
	}
	imported := proto.GetExtension(quernpb.File_quern_v1_idempotency_proto.Options(), quernpb.E_IdempotentImportedMethods)
	return options.GetIdempotencyLevel() != descriptorpb.MethodOptions_IDEMPOTENCY_UNKNOWN ||
		slices.Contains(imported.([]string), string(method.FullName()))
}

// methodTaking returns the first method with such requests, or nil. Both are in the same file.
func methodTaking(request protoreflect.MessageDescriptor) protoreflect.MethodDescriptor {
	services := request.ParentFile().Services()
	for i := range services.Len() {
		methods := services.Get(i).Methods()
		for j := range methods.Len() {
			if methods.Get(j).Input().FullName() == request.FullName() {
				return methods.Get(j)
			}
		}
	}
	return nil
}

func follows(request protoreflect.Message, rule *quernpb.IdempotencyRule) bool {
	named := func(name string) protoreflect.FieldDescriptor {
		return request.Descriptor().Fields().ByName(protoreflect.Name(name))
	}
	isMet := func(condition *quernpb.FieldCondition) bool {
		field := named(condition.GetField())
		if condition.GetValue() == "" {
			return request.Has(field)
		}
		return request.Get(field).Enum() == field.Enum().Values().ByName(protoreflect.Name(condition.GetValue())).Number()
	}
	return !slices.ContainsFunc(rule.GetUnless(), isMet) &&
		(rule.GetIfSet() == "" || request.Has(named(rule.GetIfSet()))) &&
		(rule.GetSameAs() == "" || holdsIdempotent(request, named(rule.GetSameAs())))
}

func holdsIdempotent(holder protoreflect.Message, field protoreflect.FieldDescriptor) bool {
	return field != nil && isIdempotent(holder.Get(field).Message().Interface())
}
