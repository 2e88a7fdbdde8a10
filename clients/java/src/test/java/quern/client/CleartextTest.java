package quern.client;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Properties;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Where a token may go. No call here is made to another host than loopback. */
class CleartextTest {
  private static final String LOCAL =
      """
      localhost LocalHost:7440 localhost.:7440 a.localhost:7440 ip6-localhost:7440
      localhost.localdomain:7440 127.0.0.1:7440 127.8.9.255:7440 127.1:7440 0.0.0.0:7440 :7440
      [::1]:7440 ::1 [0:0:0:0:0:0:0:1] [::1%lo]:7440 [::]:7440 [::ffff:127.0.0.1]:7440
      dns:localhost:7440 dns:///[::1]:7440 unix:/run/quern unix:///run/quern
      """;
  private static final String REMOTE =
      """
      quern.invalid:7440 localhost.quern.invalid:7440 127.0.0.1.quern.invalid:7440
      notlocalhost:7440 localhost:1@quern.invalid:7440 quern.invalid/.localhost 192.0.2.127:7440
      0127.0.0.1:7440 127.0.0.256:7440 [2001:db8::1]:7440 [::ffff:192.0.2.1]:7440
      [::1%@quern.invalid]:7440 dns:///quern.invalid dns://quern.invalid/localhost:7440
      ipv4:127.0.0.1:1,192.0.2.1:1 unix.invalid:7440 dns:///
      """;

  @Test
  void thisHostIsToldFromOthers() {
    for (String target : LOCAL.split("\\s+")) {
      assertTrue(Targets.isLocal(target), target);
    }
    for (String target : REMOTE.split("\\s+")) {
      assertFalse(Targets.isLocal(target), target);
    }
  }

  private static ClientBuilder remote(Map<String, String> environment) {
    return new ClientBuilder(environment).server("quern.invalid:7440").token("secret");
  }

  @Test
  void aTokenGoesToAnotherHostInClearOnlyIfAllowed() {
    Exception refusal = assertThrows(IllegalArgumentException.class, remote(Map.of())::build);
    assertTrue(refusal.getMessage().contains("QUERN_ALLOW_CLEARTEXT_TOKEN=1"));
    remote(Map.of()).token("").build().close();
    remote(Map.of()).tls(true).build().close();
    remote(Map.of()).allowCleartextToken(true).build().close();
    Map<String, String> allowing = Map.of("QUERN_ALLOW_CLEARTEXT_TOKEN", "1");
    remote(allowing).build().close();
    assertThrows(
        IllegalArgumentException.class, remote(allowing).allowCleartextToken(false)::build);
  }

  private static void countConnections(ServerSocket proxy, AtomicInteger connections) {
    try {
      while (true) {
        Socket socket = proxy.accept();
        connections.incrementAndGet();
        socket.close();
      }
    } catch (IOException e) {
      // The test has closed the proxy.
    }
  }

  @Test
  void loopbackIsNeverReachedThroughAProxy(@TempDir Path folder) throws IOException {
    Properties before = (Properties) System.getProperties().clone();
    AtomicInteger connections = new AtomicInteger();
    try (Daemon daemon = new Daemon(folder);
        ServerSocket proxy = new ServerSocket(0, 50, InetAddress.getLoopbackAddress())) {
      new Thread(() -> countConnections(proxy, connections)).start();
      for (String prefix : List.of("http.proxy", "https.proxy", "socksProxy")) {
        System.setProperty(prefix + "Host", proxy.getInetAddress().getHostAddress());
        System.setProperty(prefix + "Port", String.valueOf(proxy.getLocalPort()));
      }
      // Otherwise the JVM itself exempts some spellings of loopback.
      System.setProperty("http.nonProxyHosts", "");
      System.setProperty("socksNonProxyHosts", "");
      for (String host : List.of("127.0.0.1", "localhost", "dns:///LOCALHOST")) {
        String server = host + ":" + daemon.port();
        try (Client client = new ClientBuilder(Map.of()).server(server).token("secret").build()) {
          client.checkHealth();
        }
      }
    } finally {
      System.setProperties(before);
    }
    assertEquals(0, connections.get());
  }
}
