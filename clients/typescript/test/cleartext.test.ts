import assert from "node:assert/strict";
import { once } from "node:events";
import { type AddressInfo, createServer } from "node:net";
import { test } from "node:test";
import { Client } from "../src/client.js";
import { resolveSettings } from "../src/settings.js";
import { isLocalTarget } from "../src/target.js";
import { Daemon } from "./daemon.js";

const LOCAL = `
  localhost LocalHost:7440 localhost.:7440 a.localhost:7440 ip6-localhost:7440
  localhost.localdomain:7440 127.0.0.1:7440 127.8.9.255:7440 127.1:7440 0.0.0.0:7440 :7440
  [::1]:7440 ::1 [0:0:0:0:0:0:0:1] [::1%lo]:7440 [::]:7440 [::ffff:127.0.0.1]:7440
  dns:localhost:7440 dns:///[::1]:7440 unix:/run/quern unix:///run/quern
  ipv4:127.0.0.1:1,127.0.0.2:1 ipv6:[::1]:1`;
const REMOTE = `
  quern.invalid:7440 localhost.quern.invalid:7440 127.0.0.1.quern.invalid:7440 notlocalhost:7440
  localhost:1@quern.invalid:7440 quern.invalid/.localhost 192.0.2.127:7440 0127.0.0.1:7440
  127.0.0.256:7440 [2001:db8::1]:7440 [::ffff:192.0.2.1]:7440 [::1%@quern.invalid]:7440
  dns:///quern.invalid dns://quern.invalid/localhost:7440 ipv4:127.0.0.1:1,192.0.2.1:1
  unix.invalid:7440 dns:///`;

test("this host is told from others", () => {
  for (const target of LOCAL.trim().split(/\s+/)) assert.ok(isLocalTarget(target), target);
  for (const target of REMOTE.trim().split(/\s+/)) assert.ok(!isLocalTarget(target), target);
});

test("a token goes to another host in clear only if allowed", () => {
  const options = { server: "quern.invalid:7440", token: "secret" };
  const allowing = { QUERN_ALLOW_CLEARTEXT_TOKEN: "1" };
  assert.throws(() => resolveSettings(options, {}), /QUERN_ALLOW_CLEARTEXT_TOKEN=1/);
  resolveSettings({ ...options, token: "" }, {});
  resolveSettings({ ...options, tls: true }, {});
  resolveSettings({ ...options, allowCleartextToken: true }, {});
  resolveSettings(options, allowing);
  assert.throws(
    () => resolveSettings({ ...options, allowCleartextToken: false }, allowing),
    /clear text/,
  );
});

test("loopback is never reached through a proxy", async () => {
  let connections = 0;
  await using proxy = createServer((socket) => {
    connections++;
    socket.destroy();
  }).listen(0, "127.0.0.1");
  await once(proxy, "listening");
  await using daemon = await new Daemon().start();
  for (const variable of ["no_grpc_proxy", "no_proxy"]) delete process.env[variable];
  for (const variable of ["http_proxy", "https_proxy", "grpc_proxy"]) {
    process.env[variable] = `http://127.0.0.1:${(proxy.address() as AddressInfo).port}`;
    for (const host of ["127.0.0.1", "localhost", "dns:///0.0.0.0", "ipv4:127.0.0.1"]) {
      const server = daemon.server.replace("127.0.0.1", host);
      await using client = new Client({ server, token: "secret", retryMs: 0 });
      await client.checkHealth();
    }
  }
  assert.equal(connections, 0);
});
