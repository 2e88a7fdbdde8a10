package quern.client;

import com.google.protobuf.ByteString;
import com.google.protobuf.UnsafeByteOperations;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.function.IntFunction;
import quern.v1.Array;
import quern.v1.ElementType;

/**
 * An element type of the daemon's, and the Java array {@code A} that holds it. Unsigned integers
 * keep their bits.
 */
public final class Elements<A> {
  public static final Elements<double[]> F64 =
      new Elements<>(
          ElementType.ELEMENT_TYPE_F64,
          Double.BYTES,
          double[]::new,
          (bytes, array, start, count) -> bytes.asDoubleBuffer().put(array, start, count),
          (bytes, array, start, count) -> bytes.asDoubleBuffer().get(array, start, count));
  public static final Elements<float[]> F32 =
      new Elements<>(
          ElementType.ELEMENT_TYPE_F32,
          Float.BYTES,
          float[]::new,
          (bytes, array, start, count) -> bytes.asFloatBuffer().put(array, start, count),
          (bytes, array, start, count) -> bytes.asFloatBuffer().get(array, start, count));
  public static final Elements<int[]> I32 = ints(ElementType.ELEMENT_TYPE_I32);
  public static final Elements<int[]> U32 = ints(ElementType.ELEMENT_TYPE_U32);
  public static final Elements<long[]> I64 = longs(ElementType.ELEMENT_TYPE_I64);
  public static final Elements<long[]> U64 = longs(ElementType.ELEMENT_TYPE_U64);

  /** A file. */
  public static final Elements<byte[]> BYTES =
      new Elements<>(
          ElementType.ELEMENT_TYPE_UNSPECIFIED, 1, byte[]::new, ByteBuffer::put, ByteBuffer::get);

  private interface Copy<A> {
    void run(ByteBuffer bytes, A array, int start, int count);
  }

  final ElementType type;
  final int width;
  final IntFunction<A> allocate;
  private final Copy<A> toBytes;
  private final Copy<A> fromBytes;

  private Elements(
      ElementType type, int width, IntFunction<A> allocate, Copy<A> toBytes, Copy<A> fromBytes) {
    this.type = type;
    this.width = width;
    this.allocate = allocate;
    this.toBytes = toBytes;
    this.fromBytes = fromBytes;
  }

  /** An input that travels inside its request. {@link Client#upload} is for large ones. */
  public Array inline(A array) {
    return Array.newBuilder().setElementType(type).setData(pack(array, 0, lengthOf(array))).build();
  }

  /** The elements of an array that was fetched with {@code packed}. */
  public A of(Array fetched) {
    check("the array", fetched.getElementType());
    if (fetched.getData().size() != fetched.getLength() * width) {
      throw new IllegalArgumentException("the array was not fetched with `packed`");
    }
    A array = allocate.apply((int) fetched.getLength());
    unpack(fetched.getData(), array, 0);
    return array;
  }

  void check(String subject, ElementType found) {
    if (found != type) {
      throw new IllegalArgumentException(subject + " holds " + found + ", not " + type);
    }
  }

  int lengthOf(A array) {
    return java.lang.reflect.Array.getLength(array);
  }

  ByteString pack(A array, int start, int count) {
    byte[] bytes = new byte[Math.multiplyExact(count, width)];
    toBytes.run(ByteBuffer.wrap(bytes).order(ByteOrder.LITTLE_ENDIAN), array, start, count);
    return UnsafeByteOperations.unsafeWrap(bytes);
  }

  /** Returns how many whole elements there were. */
  int unpack(ByteString bytes, A array, int start) {
    int count = bytes.size() / width;
    fromBytes.run(bytes.asReadOnlyByteBuffer().order(ByteOrder.LITTLE_ENDIAN), array, start, count);
    return count;
  }

  private static Elements<int[]> ints(ElementType type) {
    return new Elements<>(
        type,
        Integer.BYTES,
        int[]::new,
        (bytes, array, start, count) -> bytes.asIntBuffer().put(array, start, count),
        (bytes, array, start, count) -> bytes.asIntBuffer().get(array, start, count));
  }

  private static Elements<long[]> longs(ElementType type) {
    return new Elements<>(
        type,
        Long.BYTES,
        long[]::new,
        (bytes, array, start, count) -> bytes.asLongBuffer().put(array, start, count),
        (bytes, array, start, count) -> bytes.asLongBuffer().get(array, start, count));
  }
}
