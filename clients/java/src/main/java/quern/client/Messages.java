package quern.client;

import com.google.protobuf.Any;
import com.google.protobuf.ByteString;
import com.google.protobuf.InvalidProtocolBufferException;
import com.google.protobuf.Message;
import com.google.protobuf.UnsafeByteOperations;
import io.grpc.Status;
import java.io.IOException;
import java.math.BigInteger;
import java.nio.file.Files;
import java.nio.file.Path;
import quern.v1.File;

/** Makes and reads the files and large integers in messages. */
public final class Messages {
  private Messages() {}

  public static File text(String text) {
    return File.newBuilder().setText(text).build();
  }

  public static File data(byte[] data) {
    return File.newBuilder().setData(ByteString.copyFrom(data)).build();
  }

  public static File read(Path path) throws IOException {
    ByteString data = UnsafeByteOperations.unsafeWrap(Files.readAllBytes(path));
    return File.newBuilder().setData(data).build();
  }

  /** The bytes of a file in a response, whether they came as text or as data. */
  public static ByteString contents(File file) {
    return file.hasText() ? file.getTextBytes() : file.getData();
  }

  /** A large integer for a request. */
  public static String decimal(BigInteger integer) {
    return integer.toString();
  }

  /**
   * A large integer of a response.
   *
   * @throws NumberFormatException if the field is not set
   */
  public static BigInteger bigInteger(String decimal) {
    return new BigInteger(decimal);
  }

  static <T extends Message> T unpack(Any packed, Class<T> type) {
    try {
      return packed.unpack(type);
    } catch (InvalidProtocolBufferException e) {
      throw new QuernException(
          Status.Code.INTERNAL, "cannot read " + packed.getTypeUrl() + " as " + type.getName());
    }
  }
}
