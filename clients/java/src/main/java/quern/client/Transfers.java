package quern.client;

import com.google.protobuf.ByteString;
import io.grpc.Status;
import java.util.function.Consumer;
import quern.v1.DataServiceGrpc;
import quern.v1.DownloadRequest;
import quern.v1.DownloadResponse;
import quern.v1.UploadRequest;

/** Uploads and downloads, in chunks. */
final class Transfers {
  private static final int CHUNK_BYTES = 2 << 20;

  private Transfers() {}

  private interface Slicer {
    ByteString slice(int start, int count);
  }

  static <A> Handle upload(Call call, Elements<A> elements, A array, String device) {
    Slicer slicer = (start, count) -> elements.pack(array, start, count);
    return upload(call, elements, elements.lengthOf(array), slicer, device);
  }

  static Handle upload(Call call, ByteString file) {
    Slicer slicer = (start, count) -> file.substring(start, start + count);
    return upload(call, Elements.BYTES, file.size(), slicer, "");
  }

  private static Handle upload(
      Call call, Elements<?> elements, int length, Slicer slicer, String device) {
    UploadRequest first =
        UploadRequest.newBuilder()
            .setSizeBytes((long) length * elements.width)
            .setElementType(elements.type)
            .setDevice(device)
            .build();
    return call.retry(
        first,
        () -> {
          try (var stream = call.open(DataServiceGrpc.getUploadMethod())) {
            boolean isOpen = stream.write(first);
            for (int start = 0, count; isOpen && start < length; start += count) {
              count = Math.min(CHUNK_BYTES / elements.width, length - start);
              ByteString chunk = slicer.slice(start, count);
              isOpen = stream.write(UploadRequest.newBuilder().setChunk(chunk).build());
            }
            stream.endWrites();
            Handle handle = new Handle(call, stream.readExpected().getHandle());
            stream.read(); // Cancelling before the status came would count as a failed call.
            return handle;
          }
        });
  }

  static <A> A download(Call call, Elements<A> elements, String name) {
    DownloadBuffer<A> buffer = new DownloadBuffer<>(elements, name);
    DownloadRequest request = DownloadRequest.newBuilder().setHandle(name).build();
    call.stream(DataServiceGrpc.getDownloadMethod(), request, buffer);
    if (buffer.array == null || buffer.filled < elements.lengthOf(buffer.array)) {
      throw new QuernException(Status.Code.DATA_LOSS, "only a part of " + name + " came");
    }
    return buffer.array;
  }

  private static final class DownloadBuffer<A> implements Consumer<DownloadResponse> {
    private final Elements<A> elements;
    private final String name;
    private A array;
    private int filled;
    private ByteString partial = ByteString.EMPTY; // A chunk may end inside an element.

    DownloadBuffer(Elements<A> elements, String name) {
      this.elements = elements;
      this.name = name;
    }

    @Override
    public void accept(DownloadResponse response) {
      if (array == null) {
        elements.check(name, response.getElementType());
        array = elements.allocate.apply(Math.toIntExact(response.getSizeBytes() / elements.width));
      }
      ByteString bytes = partial.concat(response.getChunk());
      int count = elements.unpack(bytes, array, filled);
      filled += count;
      partial = bytes.substring(count * elements.width);
    }
  }
}
