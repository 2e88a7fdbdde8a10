package quern.client;

import com.google.protobuf.ByteString;
import com.google.protobuf.Descriptors.Descriptor;
import com.google.protobuf.Descriptors.FieldDescriptor;
import com.google.protobuf.Message;
import com.google.protobuf.UnsafeByteOperations;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.UnaryOperator;
import quern.v1.File;

/** The files that travel behind handles. Closing this frees those that it has sent ahead. */
final class LargeFiles implements AutoCloseable {
  private static final int MAX_INLINE_BYTES = 8 << 20;
  private static final int SMALL_BYTES = 64 << 10;
  private static final Map<Descriptor, List<FieldDescriptor>> FIELDS = new ConcurrentHashMap<>();

  private final Call call;
  private final List<Handle> uploads = new ArrayList<>();
  // Files that each fit may together be too much for a message, as a table's columns can.
  private long room = 32 << 20;

  LargeFiles(Call call) {
    this.call = call;
  }

  /** The request with handles in the place of its large files. */
  <M extends Message> M upload(M request) {
    return replaceFiles(
        request,
        file -> {
          ByteString contents = Messages.contents(file);
          if (contents.size() <= Math.max(Math.min(room, MAX_INLINE_BYTES), SMALL_BYTES)) {
            room -= contents.size();
            return file;
          }
          Handle upload = Transfers.upload(call, contents);
          uploads.add(upload);
          return upload.asFile();
        });
  }

  /** The response with data in the place of its files' handles, which are used up. */
  static <M extends Message> M collect(Call call, M response) {
    return replaceFiles(
        response,
        file -> {
          if (!file.hasHandle()) {
            return file;
          }
          try (Handle result = new Handle(call, file.getHandle())) {
            byte[] bytes = Transfers.download(call, Elements.BYTES, result.name());
            return File.newBuilder().setData(UnsafeByteOperations.unsafeWrap(bytes)).build();
          }
        });
  }

  @Override
  public void close() {
    uploads.forEach(Handle::close);
  }

  @SuppressWarnings("unchecked") // A message's builder builds its own type.
  private static <M extends Message> M replaceFiles(M message, UnaryOperator<File> replace) {
    if (message instanceof File file) {
      return (M) replace.apply(file);
    }
    List<FieldDescriptor> fields = fieldsWithFiles(message.getDescriptorForType());
    if (fields.isEmpty()) {
      return message;
    }
    Message.Builder builder = message.toBuilder();
    for (FieldDescriptor field : fields) {
      if (field.isRepeated()) {
        builder.clearField(field);
        for (Object item : (List<?>) message.getField(field)) {
          builder.addRepeatedField(field, replaceFiles((Message) item, replace));
        }
      } else if (message.hasField(field)) {
        builder.setField(field, replaceFiles((Message) message.getField(field), replace));
      }
    }
    return (M) builder.build();
  }

  /** So that a search passes over a table's many cells. */
  private static List<FieldDescriptor> fieldsWithFiles(Descriptor type) {
    return FIELDS.computeIfAbsent(
        type, key -> key.getFields().stream().filter(LargeFiles::leadsToFile).toList());
  }

  // No message of the API contains its own type, so this ends.
  private static boolean leadsToFile(FieldDescriptor field) {
    return field.getJavaType() == FieldDescriptor.JavaType.MESSAGE
        && (field.getMessageType() == File.getDescriptor()
            || field.getMessageType().getFields().stream().anyMatch(LargeFiles::leadsToFile));
  }
}
