// A client's options, and their defaults from the environment.

import { readFileSync } from "node:fs";
import { ChannelCredentials } from "@grpc/grpc-js";
import { isLocalTarget } from "./target.js";

/** How to reach a daemon. An option that is left out comes from the variable named beside it. */
export interface ClientOptions {
  /** `HOST:PORT` or `unix:PATH`. QUERN_SERVER, or else "localhost:7440". */
  server?: string | undefined;
  /** A bearer token. QUERN_TOKEN. */
  token?: string | undefined;
  /** A file that holds just the token, and wins over `token`. QUERN_TOKEN_FILE. */
  tokenFile?: string | undefined;
  /** Whether to use TLS, which the next three imply. QUERN_TLS. */
  tls?: boolean | undefined;
  /** A PEM file of the authorities to trust instead of Node's. QUERN_TLS_CA. */
  tlsCa?: string | undefined;
  /** A PEM file with a client certificate. QUERN_TLS_CERT. */
  tlsCert?: string | undefined;
  /** A PEM file with its key. QUERN_TLS_KEY. */
  tlsKey?: string | undefined;
  /** Lets a token go to another host without TLS. QUERN_ALLOW_CLEARTEXT_TOKEN. */
  allowCleartextToken?: boolean | undefined;
  /** Spreads calls over all the addresses of `server`. Not for handles or jobs. */
  roundRobin?: boolean | undefined;
  /** How long to go on repeating a call that is safe to repeat. By default 5,000; 0 for never. */
  retryMs?: number | undefined;
}

export interface Settings {
  server: string;
  token: string | undefined;
  credentials: ChannelCredentials;
  roundRobin: boolean;
  retryMs: number;
}

export function resolveSettings(options: ClientOptions, env: NodeJS.ProcessEnv): Settings {
  const server = options.server || env.QUERN_SERVER || "localhost:7440";
  const token = resolveToken(options, env);
  const tls = resolveTls(options, env);
  if (token && !tls) checkCleartextToken(server, options, env);
  return {
    server,
    token,
    credentials: tls ?? ChannelCredentials.createInsecure(),
    roundRobin: options.roundRobin ?? false,
    retryMs: checkMilliseconds("retryMs", options.retryMs ?? 5000),
  };
}

export function checkMilliseconds(name: string, value: number): number {
  if (typeof value === "number" && value >= 0) return value;
  throw new RangeError(`${name} must be a number of milliseconds, not ${value}`);
}

function resolveToken(options: ClientOptions, env: NodeJS.ProcessEnv): string | undefined {
  const isGiven = options.token !== undefined || options.tokenFile !== undefined;
  const { token = "", tokenFile } = isGiven
    ? options
    : { token: env.QUERN_TOKEN, tokenFile: env.QUERN_TOKEN_FILE };
  // Trimming also drops a byte-order mark.
  const word = (tokenFile ? readFileSync(tokenFile, "utf8") : token).trim();
  if (/^[!-~]*$/.test(word)) return word || undefined;
  throw new TypeError("the token must be one word of printable ASCII, with no name before it");
}

function checkCleartextToken(server: string, options: ClientOptions, env: NodeJS.ProcessEnv): void {
  const isAllowed = options.allowCleartextToken ?? isSwitchedOn("QUERN_ALLOW_CLEARTEXT_TOKEN", env);
  if (isAllowed === true || isLocalTarget(server)) return;
  throw new TypeError(
    `the token would travel in clear text to ${JSON.stringify(server)}, which is not loopback; ` +
      "use TLS (tls, QUERN_TLS=1 or QUERN_TLS_CA), or on a network that you trust give " +
      "allowCleartextToken or set QUERN_ALLOW_CLEARTEXT_TOKEN=1",
  );
}

function resolveTls(options: ClientOptions, env: NodeJS.ProcessEnv): ChannelCredentials | null {
  if (options.tls === false) {
    if (!(options.tlsCa || options.tlsCert || options.tlsKey)) return null;
    throw new TypeError("tlsCa, tlsCert and tlsKey need TLS, but tls is false");
  }
  const authorities = readIfNamed(options.tlsCa ?? env.QUERN_TLS_CA);
  const certificate = readIfNamed(options.tlsCert ?? env.QUERN_TLS_CERT);
  const key = readIfNamed(options.tlsKey ?? env.QUERN_TLS_KEY);
  if (!certificate !== !key) {
    throw new TypeError(
      "a client certificate (tlsCert, QUERN_TLS_CERT) and its key (tlsKey, QUERN_TLS_KEY) go together",
    );
  }
  return options.tls || authorities || certificate || isSwitchedOn("QUERN_TLS", env)
    ? ChannelCredentials.createSsl(authorities, key, certificate)
    : null;
}

function readIfNamed(path: string | undefined): Buffer | null {
  return path ? readFileSync(path) : null;
}

function isSwitchedOn(variable: string, env: NodeJS.ProcessEnv): boolean {
  const text = env[variable] ?? "";
  if (/^(1|true|yes|on)$/i.test(text)) return true;
  if (/^(0|false|no|off|)$/i.test(text)) return false;
  throw new TypeError(`${variable} must be 1 or 0, not ${JSON.stringify(text)}`);
}
