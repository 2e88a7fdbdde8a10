package quern.client;

import io.grpc.ChannelCredentials;
import io.grpc.Grpc;
import io.grpc.InsecureChannelCredentials;
import io.grpc.ManagedChannel;
import io.grpc.ManagedChannelBuilder;
import io.grpc.Metadata;
import io.grpc.TlsChannelCredentials;
import io.grpc.stub.MetadataUtils;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Locale;
import java.util.Map;
import java.util.concurrent.TimeUnit;

/** Where a daemon is and how to be let in. What is left out comes from the environment. */
public final class ClientBuilder {
  private String server;
  private String token;
  private Path tokenFile;
  private String tls;
  private Path tlsCa;
  private Path tlsCert;
  private Path tlsKey;
  private String allowCleartextToken;
  private boolean roundRobin;

  ClientBuilder(Map<String, String> environment) {
    server = environment.getOrDefault("QUERN_SERVER", "");
    token = environment.getOrDefault("QUERN_TOKEN", "");
    tokenFile = pathOf(environment.get("QUERN_TOKEN_FILE"));
    tls = environment.getOrDefault("QUERN_TLS", "");
    tlsCa = pathOf(environment.get("QUERN_TLS_CA"));
    tlsCert = pathOf(environment.get("QUERN_TLS_CERT"));
    tlsKey = pathOf(environment.get("QUERN_TLS_KEY"));
    allowCleartextToken = environment.getOrDefault("QUERN_ALLOW_CLEARTEXT_TOKEN", "");
  }

  /** HOST:PORT, unix:PATH or any other gRPC target; QUERN_SERVER, or else localhost:7440. */
  public ClientBuilder server(String address) {
    server = address;
    return this;
  }

  /** A bearer token; QUERN_TOKEN. */
  public ClientBuilder token(String value) {
    token = value;
    tokenFile = null;
    return this;
  }

  /** A file with just the token; QUERN_TOKEN_FILE. */
  public ClientBuilder tokenFile(Path path) {
    tokenFile = path;
    return this;
  }

  /** TLS with the JVM's authorities; QUERN_TLS. Turning it off forgets the files below. */
  public ClientBuilder tls(boolean isOn) {
    tls = String.valueOf(isOn);
    if (!isOn) {
      tlsCa = tlsCert = tlsKey = null;
    }
    return this;
  }

  /** A PEM file of your own authorities, which implies TLS; QUERN_TLS_CA. */
  public ClientBuilder tlsCa(Path path) {
    tlsCa = path;
    return this;
  }

  /** PEM files for mutual TLS, the key in PKCS #8; QUERN_TLS_CERT and QUERN_TLS_KEY. */
  public ClientBuilder clientCertificate(Path certificate, Path key) {
    tlsCert = certificate;
    tlsKey = key;
    return this;
  }

  /** Whether a token may go to another host without TLS; QUERN_ALLOW_CLEARTEXT_TOKEN. */
  public ClientBuilder allowCleartextToken(boolean isAllowed) {
    allowCleartextToken = String.valueOf(isAllowed);
    return this;
  }

  /** Spreads calls over all the server's addresses. Handles and jobs belong to one daemon. */
  public ClientBuilder roundRobin() {
    roundRobin = true;
    return this;
  }

  /** Reads the files that were named. It is the first call that connects. */
  public Client build() {
    try {
      return new Client(channel());
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  private ManagedChannel channel() throws IOException {
    String target = server.isEmpty() ? "localhost:7440" : server;
    ChannelCredentials credentials = credentials();
    Metadata authorization = authorization();
    if (!authorization.keys().isEmpty() && credentials instanceof InsecureChannelCredentials) {
      checkCleartextToken(target);
    }
    ManagedChannelBuilder<?> builder = Grpc.newChannelBuilder(target, credentials);
    if (Targets.isLocal(target)) {
      // The JVM's proxy settings can cover loopback too.
      builder.proxyDetector(address -> null);
    }
    return builder
        .intercept(MetadataUtils.newAttachHeadersInterceptor(authorization))
        .maxInboundMessageSize(Integer.MAX_VALUE)
        // A call to a daemon that has frozen, or whose machine has gone, ends within 40 seconds.
        .keepAliveTime(10, TimeUnit.SECONDS)
        .keepAliveTimeout(30, TimeUnit.SECONDS)
        // A retry policy from DNS would not know which calls are safe to repeat.
        .disableServiceConfigLookUp()
        .defaultLoadBalancingPolicy(roundRobin ? "round_robin" : "pick_first")
        .build();
  }

  private void checkCleartextToken(String target) {
    if (!isOn("QUERN_ALLOW_CLEARTEXT_TOKEN", allowCleartextToken) && !Targets.isLocal(target)) {
      throw new IllegalArgumentException(
          "the token would travel in clear text to "
              + target
              + ", which is not loopback; use TLS (tls, QUERN_TLS=1 or QUERN_TLS_CA), or on a"
              + " network that you trust use allowCleartextToken or set"
              + " QUERN_ALLOW_CLEARTEXT_TOKEN=1");
    }
  }

  private Metadata authorization() throws IOException {
    String text = tokenFile == null ? token : Files.readString(tokenFile);
    String word = text.replaceFirst("^\uFEFF", "").strip();
    if (!word.matches("[!-~]*")) {
      throw new IllegalArgumentException(
          "a token is one word of printable ASCII, with no name before it");
    }
    Metadata headers = new Metadata();
    if (!word.isEmpty()) {
      headers.put(
          Metadata.Key.of("authorization", Metadata.ASCII_STRING_MARSHALLER), "Bearer " + word);
    }
    return headers;
  }

  private ChannelCredentials credentials() throws IOException {
    if ((tlsCert == null) != (tlsKey == null)) {
      throw new IllegalArgumentException("a client certificate and its key must be given together");
    }
    if (!isOn("QUERN_TLS", tls) && tlsCa == null && tlsCert == null) {
      return InsecureChannelCredentials.create();
    }
    TlsChannelCredentials.Builder credentials = TlsChannelCredentials.newBuilder();
    if (tlsCa != null) {
      credentials.trustManager(tlsCa.toFile());
    }
    if (tlsCert != null) {
      credentials.keyManager(tlsCert.toFile(), tlsKey.toFile());
    }
    return credentials.build();
  }

  private static boolean isOn(String variable, String word) {
    return switch (word.toLowerCase(Locale.ROOT)) {
      case "1", "true", "yes", "on" -> true;
      case "", "0", "false", "no", "off" -> false;
      default -> throw new IllegalArgumentException(variable + " must be 1 or 0, not " + word);
    };
  }

  private static Path pathOf(String text) {
    return text == null || text.isEmpty() ? null : Path.of(text);
  }
}
