package quern.client;

import com.google.longrunning.DeleteOperationRequest;
import com.google.protobuf.Message;
import quern.v1.ColumnFormat;
import quern.v1.CreateAlignmentRequest;
import quern.v1.DeleteRequest;
import quern.v1.EvaluateRequest;
import quern.v1.RunStepsRequest;
import quern.v1.RunWithProgressRequest;
import quern.v1.StepRequest;
import quern.v1.StreamStepsRequest;

/**
 * Whether a request may be sent again when nobody knows if it took effect. One that makes a handle
 * may not, since the first would leak, nor one that ends something, since the second would fail.
 */
final class Repeatable {
  private Repeatable() {}

  static boolean test(Message request) {
    if (request instanceof StepRequest step) {
      return !step.getKeepBoard() && !step.hasBoardHandle();
    }
    if (request instanceof StreamStepsRequest stream) {
      return test(stream.getStep());
    }
    if (request instanceof EvaluateRequest evaluate) {
      return !evaluate.getKeep()
          && evaluate.getOutputFormat() != ColumnFormat.COLUMN_FORMAT_RESIDENT;
    }
    if (request instanceof RunStepsRequest steps) {
      return steps.getKeepCount() == 0;
    }
    if (request instanceof RunWithProgressRequest run) {
      var work = run.getWork();
      return test(work.getStep()) && test(work.getEvaluate()) && test(work.getRunSteps());
    }
    return !(request instanceof CreateAlignmentRequest
        || request instanceof DeleteRequest
        || request instanceof DeleteOperationRequest);
  }
}
