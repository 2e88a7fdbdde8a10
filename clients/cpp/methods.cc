#include "clients/cpp/methods.h"

#include <algorithm>

#include "quern/v1/idempotency.pb.h"

namespace quern::client {
namespace {

using google::protobuf::Descriptor;
using google::protobuf::FieldDescriptor;
using google::protobuf::Message;
using google::protobuf::MethodDescriptor;

const FieldDescriptor* ChosenField(const Message& work) {
  return work.GetReflection()->GetOneofFieldDescriptor(work, v1::Work::descriptor()->oneof_decl(0));
}

const FieldDescriptor* FieldNamed(const Message& request, const std::string& name) {
  return request.GetDescriptor()->FindFieldByName(name);
}

bool IsSet(const Message& request, const FieldDescriptor* field) {
  const google::protobuf::Reflection& reflection = *request.GetReflection();
  return field->is_repeated() ? reflection.FieldSize(request, field) > 0
                              : reflection.HasField(request, field);
}

bool Meets(const Message& request, const v1::FieldCondition& condition) {
  const FieldDescriptor* field = FieldNamed(request, condition.field());
  if (condition.value().empty()) return IsSet(request, field);
  return request.GetReflection()->GetEnum(request, field)->name() == condition.value();
}

bool HoldsIdempotentRequest(const Message& holder, const FieldDescriptor* field) {
  return field != nullptr && IsIdempotent(holder.GetReflection()->GetMessage(holder, field));
}

bool Follows(const Message& request, const v1::IdempotencyRule& rule) {
  const auto is_met = [&](const v1::FieldCondition& each) { return Meets(request, each); };
  return std::ranges::none_of(rule.unless(), is_met) &&
         (rule.if_set().empty() || IsSet(request, FieldNamed(request, rule.if_set()))) &&
         (rule.same_as().empty() ||
          HoldsIdempotentRequest(request, FieldNamed(request, rule.same_as())));
}

bool IsIdempotentImport(const MethodDescriptor& method) {
  const auto& names = v1::IdempotencyRule::descriptor()->file()->options().GetRepeatedExtension(
      v1::idempotent_imported_methods);
  return std::ranges::find(names, method.full_name()) != names.end();
}

}  // namespace

// A request is declared in the same file as its service.
const MethodDescriptor* FindMethod(const Descriptor& request) {
  for (int i = 0; i < request.file()->service_count(); ++i) {
    const google::protobuf::ServiceDescriptor& service = *request.file()->service(i);
    for (int j = 0; j < service.method_count(); ++j) {
      if (service.method(j)->input_type() == &request) return service.method(j);
    }
  }
  return nullptr;
}

Message* MutableRequestOf(v1::Work& work) {
  const FieldDescriptor* field = ChosenField(work);
  return field == nullptr ? nullptr : v1::Work::GetReflection()->MutableMessage(&work, field);
}

bool IsIdempotent(const Message& request) {
  if (request.GetDescriptor() == v1::Work::descriptor()) {
    return HoldsIdempotentRequest(request, ChosenField(request));
  }
  const MethodDescriptor* method = FindMethod(*request.GetDescriptor());
  if (method == nullptr) return false;
  const google::protobuf::MethodOptions& options = method->options();
  if (options.HasExtension(v1::idempotent)) {
    return Follows(request, options.GetExtension(v1::idempotent));
  }
  return options.idempotency_level() != google::protobuf::MethodOptions::IDEMPOTENCY_UNKNOWN ||
         IsIdempotentImport(*method);
}

}  // namespace quern::client
