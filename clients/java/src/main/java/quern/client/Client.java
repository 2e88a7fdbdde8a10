package quern.client;

import com.google.longrunning.ListOperationsRequest;
import com.google.longrunning.OperationsGrpc;
import com.google.protobuf.Any;
import com.google.protobuf.Message;
import io.grpc.CallOptions;
import io.grpc.ManagedChannel;
import io.grpc.MethodDescriptor;
import io.grpc.health.v1.HealthCheckRequest;
import io.grpc.health.v1.HealthCheckResponse.ServingStatus;
import io.grpc.health.v1.HealthGrpc;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.UUID;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Consumer;
import quern.v1.CollatzServiceGrpc;
import quern.v1.CountSurvivorsRequest;
import quern.v1.CountSurvivorsResponse;
import quern.v1.CreateAlignmentRequest;
import quern.v1.CreateAlignmentResponse;
import quern.v1.DeviceServiceGrpc;
import quern.v1.ExplainRequest;
import quern.v1.ExplainResponse;
import quern.v1.FormulaServiceGrpc;
import quern.v1.JobServiceGrpc;
import quern.v1.LifeSample;
import quern.v1.LifeServiceGrpc;
import quern.v1.LikelihoodServiceGrpc;
import quern.v1.ListDevicesRequest;
import quern.v1.ListDevicesResponse;
import quern.v1.ListFunctionsRequest;
import quern.v1.ListFunctionsResponse;
import quern.v1.MergeRangesRequest;
import quern.v1.MergeRangesResponse;
import quern.v1.PingRequest;
import quern.v1.PingResponse;
import quern.v1.Progress;
import quern.v1.RunSessionRequest;
import quern.v1.RunWithProgressRequest;
import quern.v1.SessionSetup;
import quern.v1.StepRequest;
import quern.v1.StepResponse;
import quern.v1.StreamRecordsRequest;
import quern.v1.StreamRecordsResponse;
import quern.v1.StreamStepsRequest;
import quern.v1.SubmitJobRequest;
import quern.v1.TraceTrajectoryRequest;
import quern.v1.TraceTrajectoryResponse;

/**
 * A connection to quernd, which threads may share. Its messages are those of proto/quern/v1.
 *
 * <p>Calls block, and interrupting their thread cancels them. One that fails throws a {@link
 * QuernException}. Files of any size may be given, and those of a response hold their contents.
 */
public final class Client extends WorkMethods implements AutoCloseable {
  private final Call untimed;
  private final Duration timeout; // Null for none.

  Client(ManagedChannel channel) {
    this(new Call(channel, CallOptions.DEFAULT, Duration.ofSeconds(5)), null);
  }

  private Client(Call untimed, Duration timeout) {
    this.untimed = untimed;
    this.timeout = timeout;
  }

  /** A client for the daemon that the QUERN_ environment variables describe. */
  public static Client connect() {
    return builder().build();
  }

  public static ClientBuilder builder() {
    return new ClientBuilder(System.getenv());
  }

  /**
   * A client on the same connection whose calls each end after so long, with transfers and retries.
   */
  public Client withTimeout(Duration limit) {
    return new Client(untimed, limit);
  }

  /** A client on the same connection that tries again for so long, instead of five seconds. */
  public Client withRetriesFor(Duration period) {
    return new Client(untimed.withRetryPeriod(period), timeout);
  }

  /** The standard health check, which needs no token. */
  public ServingStatus checkHealth() {
    return unary(HealthGrpc.getCheckMethod(), HealthCheckRequest.getDefaultInstance()).getStatus();
  }

  /** Lists the devices that serve, and those that cannot. */
  public ListDevicesResponse listDevices() {
    return unary(DeviceServiceGrpc.getListDevicesMethod(), ListDevicesRequest.getDefaultInstance());
  }

  /** Lists the functions that formulas may call. */
  public ListFunctionsResponse listFunctions() {
    return unary(
        FormulaServiceGrpc.getListFunctionsMethod(), ListFunctionsRequest.getDefaultInstance());
  }

  /** An empty call, which echoes its payload. */
  public PingResponse ping(PingRequest request) {
    return unary(DeviceServiceGrpc.getPingMethod(), request);
  }

  /** Reads an alignment and keeps it resident. Give its handle to {@link #adopt}. */
  public CreateAlignmentResponse createAlignment(CreateAlignmentRequest request) {
    return unary(LikelihoodServiceGrpc.getCreateAlignmentMethod(), request);
  }

  /** Gives the witness of why a number needs no more walking. */
  public ExplainResponse explain(ExplainRequest request) {
    return unary(CollatzServiceGrpc.getExplainMethod(), request);
  }

  /** Joins the results of adjacent ranges. */
  public MergeRangesResponse mergeRanges(MergeRangesRequest request) {
    return unary(CollatzServiceGrpc.getMergeRangesMethod(), request);
  }

  /** Follows one number of any size to 1. */
  public TraceTrajectoryResponse traceTrajectory(TraceTrajectoryRequest request) {
    return unary(CollatzServiceGrpc.getTraceTrajectoryMethod(), request);
  }

  /** Counts the residues that the descent sieve keeps. */
  public CountSurvivorsResponse countSurvivors(CountSurvivorsRequest request) {
    return unary(CollatzServiceGrpc.getCountSurvivorsMethod(), request);
  }

  /** Opens a stream for a search or a sampler. A timeout applies to its whole life. */
  public LikelihoodStream openLikelihoodStream() {
    return new LikelihoodStream(begin());
  }

  /** Opens a session for a program that walks trees itself. A timeout applies to its whole life. */
  public LikelihoodSession openLikelihoodSession(SessionSetup setup) {
    Call call = begin();
    var request = RunSessionRequest.newBuilder().setSetup(setup).build();
    return call.retry(request, () -> new LikelihoodSession(call, request));
  }

  /** Advances a Life pattern, hands over each sample as it is reached, and returns the end. */
  public StepResponse streamSteps(StepRequest request, Consumer<LifeSample> onSample) {
    AtomicReference<StepResponse> end = new AtomicReference<>();
    stream(
        begin(),
        LifeServiceGrpc.getStreamStepsMethod(),
        StreamStepsRequest.newBuilder().setStep(request).build(),
        event -> {
          if (event.hasSample()) {
            onSample.accept(event.getSample());
          } else if (event.hasEnd()) {
            end.set(event.getEnd());
          }
        });
    return end.get();
  }

  /** Hands over, in ascending order, the numbers that beat all before them in a Collatz range. */
  public void streamRecords(StreamRecordsRequest request, Consumer<StreamRecordsResponse> onFound) {
    stream(begin(), CollatzServiceGrpc.getStreamRecordsMethod(), request, onFound);
  }

  /** Keeps an array or a file on the daemon, where it waits on the host until it is needed. */
  public <A> Handle upload(Elements<A> elements, A array) {
    return upload(elements, array, "");
  }

  /** Sends an array straight to one device, such as "cuda:0". */
  public <A> Handle upload(Elements<A> elements, A array, String device) {
    return Transfers.upload(begin(), elements, array, device);
  }

  /** Fetches resident data, which must have these very elements. */
  public <A> A download(Elements<A> elements, String handle) {
    return Transfers.download(begin(), elements, handle);
  }

  /** Takes ownership of a handle that a response names. */
  public Handle adopt(String handle) {
    return new Handle(untimed, handle);
  }

  /** Does work in the foreground, with up to ten reports a second. */
  public <R extends Message> R run(Workload<R> workload, Consumer<Progress> onProgress) {
    Call call = begin();
    AtomicReference<Any> response = new AtomicReference<>(Any.getDefaultInstance());
    stream(
        call,
        JobServiceGrpc.getRunWithProgressMethod(),
        RunWithProgressRequest.newBuilder().setWork(workload.work).build(),
        event -> {
          if (event.hasProgress()) {
            onProgress.accept(event.getProgress());
          } else if (event.hasResponse()) {
            response.set(event.getResponse());
          }
        });
    return LargeFiles.collect(call, Messages.unpack(response.get(), workload.responseType));
  }

  /** Starts a job. It has a random request id, so that a retry cannot start a second one. */
  public <R extends Message> Job<R> submit(Workload<R> workload) {
    return submit(workload, UUID.randomUUID().toString());
  }

  /** Returns the job that has this id, and starts it if there is none. */
  public <R extends Message> Job<R> submit(Workload<R> workload, String requestId) {
    if (requestId.isEmpty()) {
      return submit(workload);
    }
    var request = SubmitJobRequest.newBuilder().setWork(workload.work).setRequestId(requestId);
    String name = unary(JobServiceGrpc.getSubmitJobMethod(), request.build()).getName();
    return new Job<>(this::begin, name, workload.responseType);
  }

  /** Finds an earlier job by its name. */
  public <R extends Message> Job<R> job(String name, Class<R> responseType) {
    Job<R> job = new Job<>(this::begin, name, responseType);
    job.status();
    return job;
  }

  /** The caller's jobs, newest first. The filter is empty, or such as "state = RUNNING". */
  public List<JobStatus> listJobs(String filter) {
    Call call = begin();
    List<JobStatus> jobs = new ArrayList<>();
    var request = ListOperationsRequest.newBuilder().setFilter(filter).setPageSize(1000);
    do {
      var page = call.unary(OperationsGrpc.getListOperationsMethod(), request.build());
      page.getOperationsList().forEach(operation -> jobs.add(new JobStatus(operation)));
      request.setPageToken(page.getNextPageToken());
    } while (!request.getPageToken().isEmpty());
    return jobs;
  }

  /** Ends the connection and the calls on it. Jobs go on, and open handles expire on the daemon. */
  @Override
  public void close() {
    untimed.channel().shutdownNow();
  }

  Call begin() {
    return timeout == null ? untimed : untimed.withTimeout(timeout);
  }

  @Override
  <Q extends Message, R extends Message> R unary(MethodDescriptor<Q, R> method, Q request) {
    Call call = begin();
    try (LargeFiles files = new LargeFiles(call)) {
      return LargeFiles.collect(call, call.unary(method, files.upload(request)));
    }
  }

  private static <Q extends Message, R extends Message> void stream(
      Call call, MethodDescriptor<Q, R> method, Q request, Consumer<R> receiver) {
    try (LargeFiles files = new LargeFiles(call)) {
      call.stream(
          method,
          files.upload(request),
          response -> receiver.accept(LargeFiles.collect(call, response)));
    }
  }
}
