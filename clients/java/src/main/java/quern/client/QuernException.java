package quern.client;

import com.google.protobuf.Any;
import com.google.protobuf.InvalidProtocolBufferException;
import com.google.rpc.ErrorInfo;
import com.google.rpc.RetryInfo;
import io.grpc.Status;
import io.grpc.protobuf.StatusProto;
import java.time.Duration;
import java.util.Map;
import java.util.Optional;

/** The failure of a call, a job, a batch of trees or a session's command. */
public final class QuernException extends RuntimeException {
  private static final long serialVersionUID = 1;

  private final Status.Code code;
  private final ErrorInfo info;
  private final Duration retryDelay;

  QuernException(com.google.rpc.Status status, Throwable cause) {
    super(status.getMessage(), cause);
    code = Status.fromCodeValue(status.getCode()).getCode();
    ErrorInfo foundInfo = ErrorInfo.newBuilder().setReason(code.name()).build();
    Duration foundDelay = null;
    for (Any detail : status.getDetailsList()) {
      try {
        if (detail.is(ErrorInfo.class)) {
          foundInfo = detail.unpack(ErrorInfo.class);
        } else if (detail.is(RetryInfo.class)) {
          var delay = detail.unpack(RetryInfo.class).getRetryDelay();
          foundDelay = Duration.ofSeconds(delay.getSeconds(), delay.getNanos());
        }
      } catch (InvalidProtocolBufferException e) {
        throw new QuernException(Status.Code.INTERNAL, "cannot read " + detail.getTypeUrl());
      }
    }
    info = foundInfo;
    retryDelay = foundDelay;
  }

  QuernException(com.google.rpc.Status status) {
    this(status, null);
  }

  QuernException(Status.Code code, String message) {
    this(com.google.rpc.Status.newBuilder().setCode(code.value()).setMessage(message).build());
  }

  /** Converts what gRPC threw. An interruption stays set on the thread. */
  static QuernException from(Exception failure) {
    if (failure instanceof InterruptedException) {
      Thread.currentThread().interrupt();
      return new QuernException(Status.Code.CANCELLED, "the thread was interrupted");
    }
    Status status = Status.fromThrowable(failure);
    return new QuernException(
        StatusProto.fromStatusAndTrailers(status, Status.trailersFromThrowable(failure)),
        status.getCause());
  }

  public Status.Code code() {
    return code;
  }

  /** A stable name for the cause, such as "INVALID_TREE", or else that of the code. */
  public String reason() {
    return info.getReason();
  }

  /** Facts about the cause, such as the "line" and "column" of bad input. */
  public Map<String, String> metadata() {
    return info.getMetadataMap();
  }

  /** If the daemon refused the work for now, how long to wait before trying again. */
  public Optional<Duration> retryDelay() {
    return Optional.ofNullable(retryDelay);
  }
}
