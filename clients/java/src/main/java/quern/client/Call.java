package quern.client;

import com.google.protobuf.Message;
import io.grpc.CallOptions;
import io.grpc.Deadline;
import io.grpc.ManagedChannel;
import io.grpc.MethodDescriptor;
import io.grpc.Status;
import io.grpc.StatusRuntimeException;
import io.grpc.stub.ClientCalls;
import java.time.Duration;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import java.util.function.Supplier;

/**
 * The RPCs behind one call of the client, which share a deadline.
 *
 * @param patience for how long after a first failure new attempts may start
 */
record Call(ManagedChannel channel, CallOptions options, Duration patience) {
  private static final long FIRST_PAUSE_MILLIS = 50;
  private static final long LONGEST_PAUSE_MILLIS = 1000;

  Call withTimeout(Duration timeout) {
    long nanos = TimeUnit.NANOSECONDS.convert(timeout);
    return new Call(channel, options.withDeadlineAfter(nanos, TimeUnit.NANOSECONDS), patience);
  }

  Call withPatience(Duration period) {
    return new Call(channel, options, period);
  }

  <Q extends Message, R> R unary(MethodDescriptor<Q, R> method, Q request) {
    return retry(
        Repeatable.test(request),
        () -> {
          try {
            return ClientCalls.blockingUnaryCall(channel, method, options, request);
          } catch (StatusRuntimeException e) {
            throw QuernException.from(e);
          }
        });
  }

  /** It is repeated only until the first response, so that none comes twice. */
  <Q extends Message, R> void stream(
      MethodDescriptor<Q, R> method, Q request, Consumer<R> receiver) {
    try (Exchange<Q, R> exchange =
        retry(Repeatable.test(request), () -> Exchange.answered(this, method, request))) {
      for (R response = exchange.read(); response != null; response = exchange.read()) {
        receiver.accept(response);
      }
    }
  }

  /** A refusal did nothing, and can always be repeated. A lost call may have taken effect. */
  <T> T retry(boolean isRepeatable, Supplier<T> attempt) {
    Deadline end = null;
    for (long pause = FIRST_PAUSE_MILLIS; ; pause = Math.min(2 * pause, LONGEST_PAUSE_MILLIS)) {
      try {
        return attempt.get();
      } catch (QuernException e) {
        boolean isOutage = e.code() == Status.Code.UNAVAILABLE && !channel.isShutdown();
        if (e.retryDelay().isEmpty() && !(isRepeatable && isOutage)) {
          throw e;
        }
        end = end == null ? endOfPatience() : end;
        // Callers that failed together should not all come back together.
        long delay =
            Math.max(e.retryDelay().orElse(Duration.ZERO).toMillis(), pause)
                + ThreadLocalRandom.current().nextLong(pause / 2);
        if (delay >= end.timeRemaining(TimeUnit.MILLISECONDS)) {
          throw e;
        }
        sleep(delay);
        // Otherwise gRPC would not look for the daemon again for up to two minutes.
        channel.resetConnectBackoff();
      }
    }
  }

  private Deadline endOfPatience() {
    Deadline end = Deadline.after(TimeUnit.NANOSECONDS.convert(patience), TimeUnit.NANOSECONDS);
    return options.getDeadline() == null ? end : end.minimum(options.getDeadline());
  }

  private static void sleep(long millis) {
    try {
      Thread.sleep(millis);
    } catch (InterruptedException e) {
      throw QuernException.from(e);
    }
  }
}
