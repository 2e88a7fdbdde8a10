package quern.client;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertSame;
import static org.junit.jupiter.api.Assertions.assertThrows;

import com.google.protobuf.Any;
import com.google.protobuf.Message;
import com.google.protobuf.util.JsonFormat;
import com.google.rpc.RetryInfo;
import io.grpc.Status;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import quern.v1.DeleteRequest;
import quern.v1.PingRequest;

class RetryTest {
  private static final QuernException OUTAGE = new QuernException(Status.Code.UNAVAILABLE, "");
  private static final QuernException TOO_LARGE =
      new QuernException(Status.Code.RESOURCE_EXHAUSTED, "");

  private static final Message PING = PingRequest.getDefaultInstance();
  private static final Message DELETE = DeleteRequest.getDefaultInstance();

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

  private static String attempt(Client client, Message request, QuernException... failures) {
    Iterator<QuernException> remaining = List.of(failures).iterator();
    return client
        .begin()
        .retry(
            request,
            () -> {
              if (remaining.hasNext()) {
                throw remaining.next();
              }
              return "done";
            });
  }

  @Test
  void refusalsAndOutagesAreRetried() {
    assertEquals("done", attempt(client, PING, refusal(0), OUTAGE));
  }

  @Test
  void anOutageDoesNotRepeatWhatMayHaveTakenEffect() {
    assertSame(
        OUTAGE,
        assertThrows(QuernException.class, () -> attempt(client, DELETE, refusal(0), OUTAGE)));
  }

  @Test
  void idempotencyAgreesWithTheCasesThatAllClientsShare() throws Exception {
    String cases = Files.readString(Path.of("../../tests/clients/idempotency.txt"));
    var lines = Pattern.compile("(?m)^(yes|no) +(\\S+) (.*)$").matcher(cases).results().toList();
    assertFalse(lines.isEmpty());
    for (MatchResult line : lines) {
      String className =
          line.group(2).replaceFirst("^google", "com.google").replaceFirst("^grpc", "io.grpc");
      var request = (Message.Builder) Class.forName(className).getMethod("newBuilder").invoke(null);
      JsonFormat.parser().merge(line.group(3), request);
      assertEquals(
          line.group(1).equals("yes"), Idempotency.isIdempotent(request.build()), line.group());
    }
  }

  @Test
  void thereIsNoRetryThatCannotHelp() {
    assertThrows(QuernException.class, () -> attempt(client, PING, TOO_LARGE));
    assertThrows(
        QuernException.class, () -> attempt(client.withRetriesFor(Duration.ZERO), PING, OUTAGE));
    assertThrows(
        QuernException.class,
        () -> attempt(client.withTimeout(Duration.ofSeconds(1)), PING, refusal(2)));
  }
}
