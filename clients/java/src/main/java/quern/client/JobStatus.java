package quern.client;

import com.google.longrunning.Operation;
import java.util.Optional;
import quern.v1.JobMetadata;

/** A job at one moment. */
public final class JobStatus {
  private final Operation operation;

  JobStatus(Operation operation) {
    this.operation = operation;
  }

  /** For {@link Client#job}. */
  public String name() {
    return operation.getName();
  }

  public boolean isDone() {
    return operation.getDone();
  }

  /** Why the job failed, or that it was cancelled. */
  public Optional<QuernException> error() {
    return operation.hasError()
        ? Optional.of(new QuernException(operation.getError()))
        : Optional.empty();
  }

  /** Its state, progress and times. */
  public JobMetadata metadata() {
    return Messages.unpack(operation.getMetadata(), JobMetadata.class);
  }
}
