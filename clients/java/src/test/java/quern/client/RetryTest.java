package quern.client;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertSame;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import com.google.protobuf.Any;
import com.google.rpc.RetryInfo;
import io.grpc.Status;
import java.time.Duration;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import quern.v1.RunWithProgressRequest;

class RetryTest {
  private static final QuernException OUTAGE = new QuernException(Status.Code.UNAVAILABLE, "");
  private static final QuernException TOO_LARGE =
      new QuernException(Status.Code.RESOURCE_EXHAUSTED, "");

  // It never connects.
  @AutoClose private final Client client = new ClientBuilder(Map.of()).build();

  private static QuernException refusal(int seconds) {
    var retry = RetryInfo.newBuilder();
    retry.getRetryDelayBuilder().setSeconds(seconds);
    return new QuernException(
        com.google.rpc.Status.newBuilder()
            .setCode(Status.Code.RESOURCE_EXHAUSTED.value())
            .addDetails(Any.pack(retry.build()))
            .build());
  }

  private static String attempt(Client client, boolean isRepeatable, QuernException... failures) {
    Iterator<QuernException> remaining = List.of(failures).iterator();
    return client
        .begin()
        .retry(
            isRepeatable,
            () -> {
              if (remaining.hasNext()) {
                throw remaining.next();
              }
              return "done";
            });
  }

  @Test
  void refusalsAndOutagesAreRetried() {
    assertEquals("done", attempt(client, true, refusal(0), OUTAGE));
  }

  @Test
  void anOutageDoesNotRepeatWhatMayHaveTakenEffect() {
    assertSame(
        OUTAGE,
        assertThrows(QuernException.class, () -> attempt(client, false, refusal(0), OUTAGE)));
    var run = RunWithProgressRequest.newBuilder();
    run.getWorkBuilder().getStepBuilder().setGenerations("1");
    assertTrue(Repeatable.test(run.build()));
    run.getWorkBuilder().getStepBuilder().setKeepBoard(true);
    assertFalse(Repeatable.test(run.build()));
  }

  @Test
  void thereIsNoRetryThatCannotHelp() {
    assertThrows(QuernException.class, () -> attempt(client, true, TOO_LARGE));
    assertThrows(
        QuernException.class, () -> attempt(client.withRetriesFor(Duration.ZERO), true, OUTAGE));
    assertThrows(
        QuernException.class,
        () -> attempt(client.withTimeout(Duration.ofSeconds(1)), true, refusal(2)));
  }
}
