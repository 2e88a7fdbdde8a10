package quern.client;

import com.google.longrunning.CancelOperationRequest;
import com.google.longrunning.DeleteOperationRequest;
import com.google.longrunning.GetOperationRequest;
import com.google.longrunning.Operation;
import com.google.longrunning.OperationsGrpc;
import com.google.protobuf.Message;
import io.grpc.Status;
import java.time.Duration;
import java.util.function.Consumer;
import java.util.function.Supplier;
import quern.v1.JobServiceGrpc;
import quern.v1.Progress;
import quern.v1.WatchJobRequest;

/** Work that goes on without its caller, and survives a restart of the daemon. */
public final class Job<R extends Message> {
  private static final Duration LONGEST_OUTAGE = Duration.ofMinutes(5);

  private final Supplier<Call> calls;
  private final String name;
  private final Class<R> responseType;

  Job(Supplier<Call> calls, String name, Class<R> responseType) {
    this.calls = calls;
    this.name = name;
    this.responseType = responseType;
  }

  /** Such as "operations/9f86d081...". */
  public String name() {
    return name;
  }

  public JobStatus status() {
    var request = GetOperationRequest.newBuilder().setName(name).build();
    return new JobStatus(calls.get().unary(OperationsGrpc.getGetOperationMethod(), request));
  }

  /** When this returns the job is done: cancelled, unless it had already ended. */
  public void cancel() {
    var request = CancelOperationRequest.newBuilder().setName(name).build();
    calls.get().unary(OperationsGrpc.getCancelOperationMethod(), request);
  }

  /** Forgets a job that is done, with the handles in its response. */
  public void delete() {
    var request = DeleteOperationRequest.newBuilder().setName(name).build();
    calls.get().unary(OperationsGrpc.getDeleteOperationMethod(), request);
  }

  public R await() {
    return await(progress -> {});
  }

  /**
   * Returns the job's response or throws its error, and outlasts outages of five minutes each. If
   * the client's timeout passes or the thread is interrupted, the job goes on.
   */
  public R await(Consumer<Progress> onProgress) {
    Call call = calls.get().withRetryPeriod(LONGEST_OUTAGE);
    Operation done = null;
    while (done == null) {
      done = watch(call, onProgress);
    }
    if (done.hasError()) {
      throw new QuernException(done.getError());
    }
    return LargeFiles.collect(call, Messages.unpack(done.getResponse(), responseType));
  }

  /** Null if the daemon went away. */
  private Operation watch(Call call, Consumer<Progress> onProgress) {
    var request = WatchJobRequest.newBuilder().setName(name).build();
    var method = JobServiceGrpc.getWatchJobMethod();
    try (var updates = call.start(method, request)) {
      Operation operation = updates.readExpected();
      while (!operation.getDone()) {
        onProgress.accept(new JobStatus(operation).metadata().getProgress());
        try {
          operation = updates.readExpected();
        } catch (QuernException e) {
          if (e.code() == Status.Code.UNAVAILABLE) {
            return null;
          }
          throw e;
        }
      }
      updates.read();
      return operation;
    }
  }
}
