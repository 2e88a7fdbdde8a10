package quern.client;

import java.util.List;
import quern.v1.LikelihoodSessionServiceGrpc;
import quern.v1.RunSessionRequest;
import quern.v1.RunSessionResponse;
import quern.v1.SessionCommand;

/** Partial likelihoods on a device, until this is closed. It is for one thread at a time. */
public final class LikelihoodSession implements AutoCloseable {
  private final StreamAttempt<RunSessionRequest, RunSessionResponse> stream;

  LikelihoodSession(Call call, RunSessionRequest setup) {
    stream = call.open(LikelihoodSessionServiceGrpc.getRunSessionMethod());
    stream.write(setup);
    stream.readExpected();
  }

  /**
   * Carries out commands in one round trip. A refused command throws its error: those before it
   * took effect, and the session goes on.
   */
  public RunSessionResponse run(SessionCommand... commands) {
    stream.write(RunSessionRequest.newBuilder().addAllCommands(List.of(commands)).build());
    RunSessionResponse response = stream.readExpected();
    if (response.hasError()) {
      throw new QuernException(response.getError());
    }
    return response;
  }

  @Override
  public void close() {
    stream.close();
  }
}
