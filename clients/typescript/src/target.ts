// Tells whether an address is on this host, which decides if a token may go there without TLS.

import { BlockList, isIPv6 } from "node:net";

// A connection to the unspecified address goes to loopback too.
const LOCAL_IPV4 = /^(|0\.0\.0\.0|127(\.(25[0-5]|2[0-4]\d|1\d\d|[1-9]?\d)){1,3})$/;
const LOCAL_NAME =
  /^(([\w.-]*\.)?localhost|localhost\.localdomain|ip6-localhost|ip6-loopback)\.?$/i;
const LOCAL_IPV6 = new BlockList();
LOCAL_IPV6.addRange("::", "::1", "ipv6");
LOCAL_IPV6.addSubnet("::ffff:127.0.0.0", 104, "ipv6");

/**
 * Whether a gRPC target is surely on this host: a Unix socket, or loopback in one of the spellings
 * that docs/clients.md lists. It goes by the text, and looks up no name.
 */
export function isLocalTarget(target: string): boolean {
  if (target.startsWith("unix:")) return true;
  // A name server, as in dns://SERVER/NAME, stays in the text and so is never local.
  const rest = target.replace(/^(dns|ipv4|ipv6):(\/\/\/|\/)?/, "");
  return (/^ipv[46]:/.test(target) ? rest.split(",") : [rest]).every(isLocalAddress);
}

function isLocalAddress(address: string): boolean {
  const match = /^(?:\[(.+)\]|([^:]*))(?::[\w.-]*)?$/.exec(address);
  if (!address || !match) return isLocalIpv6(address);
  const [, ipv6, host = ""] = match;
  return ipv6 ? isLocalIpv6(ipv6) : LOCAL_IPV4.test(host) || LOCAL_NAME.test(host);
}

function isLocalIpv6(text: string): boolean {
  const address = text.replace(/%[\w.-]*$/, "");
  return !address.includes("%") && isIPv6(address) && LOCAL_IPV6.check(address, "ipv6");
}
