package quern.client;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Path;
import java.util.Map;

/** A real quernd, from PATH. */
final class Daemon implements AutoCloseable {
  private final Path state;
  private String address = "127.0.0.1:0";
  private Process process;

  Daemon(Path state) {
    this.state = state;
    start();
  }

  Client client() {
    return new ClientBuilder(Map.of("QUERN_SERVER", address)).build();
  }

  String port() {
    return address.substring(address.lastIndexOf(':') + 1);
  }

  /** On the same port, after the first time. */
  void start() {
    try {
      process =
          new ProcessBuilder(
                  "quernd",
                  "--backends=cpu",
                  "--metrics-listen=off",
                  "--log-level=error",
                  "--stop-on-stdin-close",
                  "--state-dir=" + state,
                  "--listen=" + address)
              .redirectError(ProcessBuilder.Redirect.INHERIT)
              .start();
      address = process.inputReader().readLine().replace("listening on ", "");
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  @Override
  public void close() {
    process.destroyForcibly().onExit().join();
  }
}
