import { readFileSync } from "node:fs";
import { ChannelCredentials } from "@grpc/grpc-js";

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
  return {
    server: options.server || env.QUERN_SERVER || "localhost:7440",
    token: resolveToken(options, env),
    credentials: resolveCredentials(options, env),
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

function resolveCredentials(options: ClientOptions, env: NodeJS.ProcessEnv): ChannelCredentials {
  if (options.tls === false) {
    if (!(options.tlsCa || options.tlsCert || options.tlsKey)) {
      return ChannelCredentials.createInsecure();
    }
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
  return options.tls || authorities || certificate || wantsTls(env.QUERN_TLS ?? "")
    ? ChannelCredentials.createSsl(authorities, key, certificate)
    : ChannelCredentials.createInsecure();
}

function readIfNamed(path: string | undefined): Buffer | null {
  return path ? readFileSync(path) : null;
}

function wantsTls(text: string): boolean {
  if (/^(1|true|yes|on)$/i.test(text)) return true;
  if (/^(0|false|no|off|)$/i.test(text)) return false;
  throw new TypeError(`QUERN_TLS must be 1 or 0, not ${JSON.stringify(text)}`);
}
