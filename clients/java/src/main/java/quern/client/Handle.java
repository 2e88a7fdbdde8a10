package quern.client;

import io.grpc.CallOptions;
import java.lang.ref.Cleaner;
import java.time.Duration;
import java.util.concurrent.atomic.AtomicBoolean;
import quern.v1.Array;
import quern.v1.DataServiceGrpc;
import quern.v1.DeleteRequest;
import quern.v1.File;

/**
 * Owns data on the daemon: a file, an array, an alignment, a board or an evaluation.
 *
 * <p>Closing it frees the data. So does the garbage collector once the handle is unreachable, even
 * if its name is still in use; try-with-resources keeps it reachable.
 */
public final class Handle implements AutoCloseable {
  private static final Cleaner CLEANER = Cleaner.create();
  private static final Duration FREEING_TIMEOUT = Duration.ofSeconds(5);

  private final String name;
  private final AtomicBoolean isOwned = new AtomicBoolean(true);
  private final Cleaner.Cleanable cleanable;

  Handle(Call call, String name) {
    this.name = name;
    Call untimed = new Call(call.channel(), CallOptions.DEFAULT, call.retryPeriod());
    cleanable = CLEANER.register(this, new DeleteAction(untimed, name, isOwned));
  }

  /** What requests call the data, such as "arrays/9f86d081...". */
  public String name() {
    return name;
  }

  /** A reference to an uploaded file, for a request. */
  public File asFile() {
    return File.newBuilder().setHandle(name).build();
  }

  /** A reference to a resident array, for a request. */
  public Array asArray() {
    return Array.newBuilder().setHandle(name).build();
  }

  /** Leaves the data on the daemon, and returns its name. */
  public String release() {
    isOwned.set(false);
    return name;
  }

  /** It never throws: what cannot be freed now expires on the daemon. */
  @Override
  public void close() {
    cleanable.clean();
  }

  private record DeleteAction(Call call, String name, AtomicBoolean isOwned) implements Runnable {
    @Override
    public void run() {
      if (!isOwned.getAndSet(false)) {
        return;
      }
      DeleteRequest request = DeleteRequest.newBuilder().setHandle(name).build();
      try {
        call.withTimeout(FREEING_TIMEOUT).unary(DataServiceGrpc.getDeleteMethod(), request);
      } catch (QuernException ignored) {
        // The data has gone with its daemon, or will expire.
      }
    }
  }
}
