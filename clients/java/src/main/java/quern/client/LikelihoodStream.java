package quern.client;

import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import quern.v1.ComputeLikelihoodRequest;
import quern.v1.ComputeLikelihoodResponse;
import quern.v1.LikelihoodServiceGrpc;
import quern.v1.StreamLikelihoodsRequest;
import quern.v1.StreamLikelihoodsResponse;

/** Batches of trees, which are answered in order. One thread may send while another receives. */
public final class LikelihoodStream implements AutoCloseable {
  private final Call call;
  private final StreamAttempt<StreamLikelihoodsRequest, StreamLikelihoodsResponse> stream;
  private final Queue<LargeFiles> unanswered = new ConcurrentLinkedQueue<>();

  LikelihoodStream(Call call) {
    this.call = call;
    stream = call.open(LikelihoodServiceGrpc.getStreamLikelihoodsMethod());
  }

  /** One round trip. A batch that fails throws its error, and the stream goes on. */
  public ComputeLikelihoodResponse compute(ComputeLikelihoodRequest batch) {
    if (!unanswered.isEmpty()) {
      throw new IllegalStateException("receive the answers to earlier batches first");
    }
    send(batch);
    return receive();
  }

  /** Starts a batch. It waits only if the daemon, or whoever receives, has fallen far behind. */
  public void send(ComputeLikelihoodRequest batch) {
    LargeFiles files = new LargeFiles(call);
    var request = StreamLikelihoodsRequest.newBuilder().setBatch(files.upload(batch)).build();
    unanswered.add(files);
    stream.write(request);
  }

  /** The answer to the oldest batch, or its error. */
  public ComputeLikelihoodResponse receive() {
    StreamLikelihoodsResponse response = stream.readExpected();
    unanswered.remove().close();
    if (response.hasError()) {
      throw new QuernException(response.getError());
    }
    return response.getBatch();
  }

  @Override
  public void close() {
    stream.close();
    unanswered.forEach(LargeFiles::close);
  }
}
