package quern.client;

import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import com.google.protobuf.ByteString;
import io.grpc.Status;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import java.util.Random;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;
import quern.v1.*;

@Timeout(300)
class ClientTest {
  private static final Workload<ScanResponse> ENDLESS =
      Workload.of(ScanRequest.newBuilder().setStart("2^71").setEnd("2^72").build());

  @TempDir Path folder;
  private Daemon daemon;
  private Client client;

  @BeforeEach
  void start() {
    daemon = new Daemon(folder);
    client = daemon.client();
  }

  @AfterEach
  void stop() {
    client.close();
    daemon.close();
  }

  @Test
  void everyElementTypeComesBackAsItWent() {
    int[] ints = new Random(1).ints(1_000_003).toArray();
    long[] longs = {Long.MIN_VALUE, -1, 7};
    float[] floats = {-0f, Float.MIN_VALUE, Float.NaN};
    assertArrayEquals(ints, roundTrip(Elements.I32, ints));
    assertArrayEquals(ints, roundTrip(Elements.U32, ints));
    assertArrayEquals(longs, roundTrip(Elements.I64, longs));
    assertArrayEquals(floats, roundTrip(Elements.F32, floats));
    assertArrayEquals(new double[0], roundTrip(Elements.F64, new double[0]));
    assertArrayEquals(new byte[] {1, -1}, roundTrip(Elements.BYTES, new byte[] {1, -1}));
    try (Handle handle = client.upload(Elements.U64, longs)) {
      assertThrows(
          IllegalArgumentException.class, () -> client.download(Elements.I64, handle.name()));
    }
  }

  private <A> A roundTrip(Elements<A> elements, A array) {
    try (Handle handle = client.upload(elements, array)) {
      return client.download(elements, handle.name());
    }
  }

  @Test
  void unsignedIntegersKeepTheirBits() {
    var sort =
        RunStepsRequest.newBuilder()
            .putInputs("x", Elements.U64.inline(new long[] {-1, 7}))
            .addSteps("y = sort(x)")
            .setPacked(true);
    assertArrayEquals(
        new long[] {7, -1}, Elements.U64.of(client.runSteps(sort.build()).getArraysOrThrow("y")));
  }

  @Test
  void columnsThatTogetherPassAMessageGoAhead() {
    int rows = 1_000_000;
    ByteString counting =
        Elements.F64.pack(IntStream.range(0, rows).asDoubleStream().toArray(), 0, rows);
    var request =
        EvaluateRequest.newBuilder()
            .addFormulas("Z2=I2")
            .setOutputFormat(ColumnFormat.COLUMN_FORMAT_PACKED);
    for (int i = 0; i < 9; i++) {
      request
          .getTableBuilder()
          .addColumnsBuilder()
          .getPackedBuilder()
          .getDoublesBuilder()
          .setData(counting);
    }
    EvaluateResponse response = client.run(Workload.of(request.build()), progress -> {});
    assertTrue(counting.equals(Messages.contents(response.getResults(0).getPacked().getDoubles())));
  }

  @Test
  void aFileInAMapGoesAhead() {
    var request =
        ComputeLikelihoodRequest.newBuilder()
            .putMatrices("M", Messages.data(new byte[9 << 20]))
            .build();
    try (LargeFiles files = new LargeFiles(client.begin())) {
      assertTrue(files.upload(request).getMatricesOrThrow("M").hasHandle());
    }
  }

  @Test
  void aForgottenHandleIsFreedAndAReleasedOneIsNot() {
    String released = client.upload(Elements.BYTES, new byte[1]).release();
    String forgotten = client.upload(Elements.BYTES, new byte[1]).name();
    QuernException gone =
        assertThrows(
            QuernException.class,
            () -> {
              while (true) {
                System.gc();
                client.download(Elements.BYTES, forgotten);
              }
            });
    assertEquals("UNKNOWN_HANDLE", gone.reason());
    assertEquals(1, client.download(Elements.BYTES, released).length);
  }

  @Test
  void waitingOutlastsAKilledDaemon() {
    Job<ScanResponse> job = client.submit(ENDLESS);
    AtomicInteger reports = new AtomicInteger();
    QuernException end =
        assertThrows(
            QuernException.class,
            () ->
                job.await(
                    progress -> {
                      if (reports.getAndIncrement() == 0) {
                        daemon.close();
                        daemon.start();
                      } else {
                        job.cancel();
                      }
                    }));
    assertEquals(Status.Code.CANCELLED, end.code());
    assertEquals(job.name(), client.listJobs("state = CANCELLED").get(0).name());
    client.job(job.name(), ScanResponse.class).delete();
    assertEquals("UNKNOWN_JOB", assertThrows(QuernException.class, job::status).reason());
  }

  @Test
  void anInterruptionCancelsTheCall() {
    QuernException end =
        assertThrows(
            QuernException.class,
            () -> client.run(ENDLESS, progress -> Thread.currentThread().interrupt()));
    assertTrue(Thread.interrupted());
    assertEquals(Status.Code.CANCELLED, end.code());
  }

  @Test
  void badSettingsAreRefused() throws Exception {
    Path named = Files.writeString(folder.resolve("tokens"), "analyst secret\n");
    assertThrows(
        IllegalArgumentException.class, () -> new ClientBuilder(Map.of()).tokenFile(named).build());
    assertThrows(
        IllegalArgumentException.class,
        () -> new ClientBuilder(Map.of("QUERN_TLS", "ture")).build());
    Path saved = Files.writeString(folder.resolve("token"), "\uFEFFsecret\r\n");
    new ClientBuilder(Map.of()).tokenFile(saved).build().close();
  }
}
