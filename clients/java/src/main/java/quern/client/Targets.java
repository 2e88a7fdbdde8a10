package quern.client;

import java.net.InetAddress;
import java.net.UnknownHostException;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Tells whether a gRPC target is on this host. It goes by the text, and looks up no name. */
final class Targets {
  private static final Pattern HOST_AND_PORT =
      Pattern.compile("(?:\\[(?<ipv6>.+)\\]|(?<host>[^:]*))(?::[\\w.-]*)?");
  // A connection to the unspecified address goes to loopback too.
  private static final Pattern LOCAL_HOST =
      Pattern.compile(
          "|0\\.0\\.0\\.0|127(\\.(25[0-5]|2[0-4]\\d|1\\d\\d|[1-9]?\\d)){1,3}"
              + "|(([\\w.-]*\\.)?localhost|localhost\\.localdomain|ip6-localhost|ip6-loopback)\\.?",
          Pattern.CASE_INSENSITIVE);

  private Targets() {}

  /** A Unix socket, or loopback in one of the spellings that docs/clients.md lists. */
  static boolean isLocal(String target) {
    if (target.startsWith("unix:")) {
      return true;
    }
    // A name server, as in dns://SERVER/NAME, stays in the text and so is never local.
    String address = target.replaceFirst("^dns:(///|/)?", "");
    Matcher match = HOST_AND_PORT.matcher(address);
    if (address.isEmpty() || !match.matches()) {
      return isLocalIpv6(address);
    }
    String ipv6 = match.group("ipv6");
    return ipv6 == null ? LOCAL_HOST.matcher(match.group("host")).matches() : isLocalIpv6(ipv6);
  }

  private static boolean isLocalIpv6(String text) {
    String literal = text.replaceFirst("%[\\w.-]*$", "");
    if (!literal.matches("\\p{XDigit}*:[\\p{XDigit}:.]*")) {
      return false;
    }
    try {
      // In brackets it is only parsed.
      InetAddress address = InetAddress.getByName("[" + literal + "]");
      return address.isLoopbackAddress() || address.isAnyLocalAddress();
    } catch (UnknownHostException e) {
      return false;
    }
  }
}
