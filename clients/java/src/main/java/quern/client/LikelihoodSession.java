package quern.client;

import java.util.List;
import quern.v1.LikelihoodSessionServiceGrpc;
import quern.v1.RunSessionRequest;
import quern.v1.RunSessionResponse;
import quern.v1.SessionCommand;
import quern.v1.SessionSetup;

/** Partial likelihoods on a device, until this is closed. It is for one thread at a time. */
public final class LikelihoodSession implements AutoCloseable {
  private final Exchange<RunSessionRequest, RunSessionResponse> exchange;

  LikelihoodSession(Call call, SessionSetup setup) {
    exchange = new Exchange<>(call, LikelihoodSessionServiceGrpc.getRunSessionMethod());
    exchange.write(RunSessionRequest.newBuilder().setSetup(setup).build());
    exchange.readExpected();
  }

  /**
   * Carries out commands in one round trip. A refused command throws its error: those before it
   * took effect, and the session goes on.
   */
  public RunSessionResponse run(SessionCommand... commands) {
    exchange.write(RunSessionRequest.newBuilder().addAllCommands(List.of(commands)).build());
    RunSessionResponse response = exchange.readExpected();
    if (response.hasError()) {
      throw new QuernException(response.getError());
    }
    return response;
  }

  @Override
  public void close() {
    exchange.close();
  }
}
