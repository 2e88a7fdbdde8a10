package quern.client;

import com.google.protobuf.DescriptorProtos.MethodOptions;
import com.google.protobuf.Descriptors.Descriptor;
import com.google.protobuf.Descriptors.EnumValueDescriptor;
import com.google.protobuf.Descriptors.FieldDescriptor;
import com.google.protobuf.Descriptors.MethodDescriptor;
import com.google.protobuf.Message;
import java.util.Optional;
import quern.v1.FieldCondition;
import quern.v1.IdempotencyProto;
import quern.v1.IdempotencyRule;
import quern.v1.Work;

/** Reads from the descriptors what proto/quern/v1/idempotency.proto lets a method declare. */
final class Idempotency {
  private Idempotency() {}

  /**
   * Whether a request may be sent again when the daemon may already have carried it out. It may not
   * unless its method says so.
   */
  static boolean isIdempotent(Message request) {
    if (request instanceof Work) {
      return holdsIdempotent(
          request, request.getOneofFieldDescriptor(Work.getDescriptor().getOneofs().get(0)));
    }
    return methodTaking(request.getDescriptorForType())
        .filter(method -> allows(method, request))
        .isPresent();
  }

  /** A request is declared in the same file as its service. */
  private static Optional<MethodDescriptor> methodTaking(Descriptor request) {
    return request.getFile().getServices().stream()
        .flatMap(service -> service.getMethods().stream())
        .filter(method -> method.getInputType() == request)
        .findFirst();
  }

  private static boolean allows(MethodDescriptor method, Message request) {
    MethodOptions options = method.getOptions();
    if (options.hasExtension(IdempotencyProto.idempotent)) {
      return follows(request, options.getExtension(IdempotencyProto.idempotent));
    }
    return options.getIdempotencyLevel() != MethodOptions.IdempotencyLevel.IDEMPOTENCY_UNKNOWN
        || IdempotencyProto.getDescriptor()
            .getOptions()
            .getExtension(IdempotencyProto.idempotentImportedMethods)
            .contains(method.getFullName());
  }

  private static boolean follows(Message request, IdempotencyRule rule) {
    return rule.getUnlessList().stream().noneMatch(condition -> meets(request, condition))
        && (rule.getIfSet().isEmpty() || isSet(request, field(request, rule.getIfSet())))
        && (rule.getSameAs().isEmpty()
            || holdsIdempotent(request, field(request, rule.getSameAs())));
  }

  private static boolean meets(Message request, FieldCondition condition) {
    FieldDescriptor field = field(request, condition.getField());
    return condition.getValue().isEmpty()
        ? isSet(request, field)
        : ((EnumValueDescriptor) request.getField(field)).getName().equals(condition.getValue());
  }

  private static boolean holdsIdempotent(Message holder, FieldDescriptor field) {
    return field != null && isIdempotent((Message) holder.getField(field));
  }

  private static boolean isSet(Message request, FieldDescriptor field) {
    return field.isRepeated() ? request.getRepeatedFieldCount(field) > 0 : request.hasField(field);
  }

  private static FieldDescriptor field(Message request, String name) {
    return request.getDescriptorForType().findFieldByName(name);
  }
}
