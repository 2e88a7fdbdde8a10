package quern.client;

import io.grpc.CallOptions;
import io.grpc.Channel;
import io.grpc.MethodDescriptor;
import io.grpc.Status;
import io.grpc.StatusException;
import io.grpc.stub.BlockingClientCall;
import io.grpc.stub.ClientCalls;

/** One attempt at a streaming method. Closing it cancels what has not ended. */
final class StreamAttempt<Q, R> implements AutoCloseable {
  private final BlockingClientCall<Q, R> messages;
  private R unread;

  StreamAttempt(Channel channel, CallOptions options, MethodDescriptor<Q, R> method) {
    // All kinds of method are streams in both directions on the wire.
    var twoWay = method.toBuilder().setType(MethodDescriptor.MethodType.BIDI_STREAMING).build();
    messages = ClientCalls.blockingBidiStreamingCall(channel, twoWay, options);
  }

  /** Sends the only request and waits for the first response, which is when a refusal comes. */
  StreamAttempt<Q, R> start(Q request) {
    write(request);
    endWrites();
    unread = read();
    return this;
  }

  /** False if the call has ended, which the next read explains. */
  boolean write(Q request) {
    try {
      return messages.write(request);
    } catch (InterruptedException | StatusException e) {
      throw failed(e);
    }
  }

  void endWrites() {
    messages.halfClose();
  }

  /** Null at the end. */
  R read() {
    try {
      return unread == null ? messages.read() : unread;
    } catch (InterruptedException | StatusException e) {
      throw failed(e);
    } finally {
      unread = null;
    }
  }

  R readExpected() {
    R response = read();
    if (response == null) {
      throw new QuernException(Status.Code.UNAVAILABLE, "the daemon ended the stream");
    }
    return response;
  }

  @Override
  public void close() {
    messages.cancel("closed by the client", null);
  }

  private QuernException failed(Exception cause) {
    messages.cancel("failed", cause);
    return QuernException.from(cause);
  }
}
