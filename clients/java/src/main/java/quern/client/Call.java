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
 * @param retryPeriod for how long after a first failure new attempts may start
 */
record Call(ManagedChannel channel, CallOptions options, Duration retryPeriod) {
  private static final long FIRST_PAUSE_MILLIS = 50;
  private static final long LONGEST_PAUSE_MILLIS = 1000;

  Call withTimeout(Duration timeout) {
    long nanos = TimeUnit.NANOSECONDS.convert(timeout);
    return new Call(channel, options.withDeadlineAfter(nanos, TimeUnit.NANOSECONDS), retryPeriod);
  }

  Call withRetryPeriod(Duration period) {
    return new Call(channel, options, period);
  }

  <Q extends Message, R> R unary(MethodDescriptor<Q, R> method, Q request) {
    return retry(
        request,
        () -> {
          try {
            return ClientCalls.blockingUnaryCall(channel, method, options, request);
          } catch (StatusRuntimeException e) {
            throw QuernException.from(e);
          }
        });
  }

  /** One attempt at a streaming method. */
  <Q, R> StreamAttempt<Q, R> open(MethodDescriptor<Q, R> method) {
    return new StreamAttempt<>(channel, options, method);
  }

  /** Starts a stream of responses. It is retried only until the first, so that none comes twice. */
  <Q extends Message, R> StreamAttempt<Q, R> start(MethodDescriptor<Q, R> method, Q request) {
    return retry(request, () -> open(method).start(request));
  }

  <Q extends Message, R> void stream(
      MethodDescriptor<Q, R> method, Q request, Consumer<R> receiver) {
    try (StreamAttempt<Q, R> stream = start(method, request)) {
      for (R response = stream.read(); response != null; response = stream.read()) {
        receiver.accept(response);
      }
    }
  }

  /**
   * Makes attempts to send a request. An error with a retry delay is always retried, since the
   * daemon did nothing. UNAVAILABLE leaves that open, so it is retried only if the request is
   * idempotent.
   */
  <T> T retry(Message request, Supplier<T> attempt) {
    Deadline end = null;
    for (long pause = FIRST_PAUSE_MILLIS; ; pause = Math.min(2 * pause, LONGEST_PAUSE_MILLIS)) {
      try {
        return attempt.get();
      } catch (QuernException e) {
        boolean isOutage = e.code() == Status.Code.UNAVAILABLE && !channel.isShutdown();
        if (e.retryDelay().isEmpty() && !(isOutage && Idempotency.isIdempotent(request))) {
          throw e;
        }
        end = end == null ? endOfRetries() : end;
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

  private Deadline endOfRetries() {
    Deadline end = Deadline.after(TimeUnit.NANOSECONDS.convert(retryPeriod), TimeUnit.NANOSECONDS);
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
