package quern.client;

import com.google.protobuf.Message;
import quern.v1.ComputeChecksumRequest;
import quern.v1.ComputeChecksumResponse;
import quern.v1.ComputeLikelihoodRequest;
import quern.v1.ComputeLikelihoodResponse;
import quern.v1.EvaluateRequest;
import quern.v1.EvaluateResponse;
import quern.v1.RecalculateRequest;
import quern.v1.RecalculateResponse;
import quern.v1.RunStepsRequest;
import quern.v1.RunStepsResponse;
import quern.v1.ScanRequest;
import quern.v1.ScanResponse;
import quern.v1.StepBatchRequest;
import quern.v1.StepBatchResponse;
import quern.v1.StepRequest;
import quern.v1.StepResponse;
import quern.v1.VerifyRequest;
import quern.v1.VerifyResponse;
import quern.v1.Work;

/** A request that can take long, for {@link Client#run} or {@link Client#submit}. */
public final class Workload<R extends Message> {
  final Work work;
  final Class<R> responseType;

  private Workload(Work.Builder work, Class<R> responseType) {
    this.work = work.build();
    this.responseType = responseType;
  }

  public static Workload<ComputeLikelihoodResponse> of(ComputeLikelihoodRequest request) {
    return new Workload<>(
        Work.newBuilder().setComputeLikelihood(request), ComputeLikelihoodResponse.class);
  }

  public static Workload<StepResponse> of(StepRequest request) {
    return new Workload<>(Work.newBuilder().setStep(request), StepResponse.class);
  }

  public static Workload<StepBatchResponse> of(StepBatchRequest request) {
    return new Workload<>(Work.newBuilder().setStepBatch(request), StepBatchResponse.class);
  }

  public static Workload<VerifyResponse> of(VerifyRequest request) {
    return new Workload<>(Work.newBuilder().setVerify(request), VerifyResponse.class);
  }

  public static Workload<ScanResponse> of(ScanRequest request) {
    return new Workload<>(Work.newBuilder().setScan(request), ScanResponse.class);
  }

  public static Workload<ComputeChecksumResponse> of(ComputeChecksumRequest request) {
    return new Workload<>(
        Work.newBuilder().setComputeChecksum(request), ComputeChecksumResponse.class);
  }

  public static Workload<EvaluateResponse> of(EvaluateRequest request) {
    return new Workload<>(Work.newBuilder().setEvaluate(request), EvaluateResponse.class);
  }

  public static Workload<RecalculateResponse> of(RecalculateRequest request) {
    return new Workload<>(Work.newBuilder().setRecalculate(request), RecalculateResponse.class);
  }

  public static Workload<RunStepsResponse> of(RunStepsRequest request) {
    return new Workload<>(Work.newBuilder().setRunSteps(request), RunStepsResponse.class);
  }
}
