// Holds one event stream for each token, and passes it on to the tabs. A tab sends its token to
// join, and null to leave.
import { Api } from "./client";
import type { FeedEvent } from "./feed";
import type { Job } from "./types";

const RETRY_MS = 1000;
/** The server sends a comment every five seconds. */
const SILENCE_MS = 20_000;

type Port = Pick<MessagePort, "postMessage" | "onmessage">;

const tokens = new Map<Port, string>();
/** For each token whose stream is kept up, what a tab that joins is told. */
const statuses = new Map<string, FeedEvent | null>();

function isWanted(token: string): boolean {
  return [...tokens.values()].includes(token);
}

function tell(token: string, event: FeedEvent): void {
  if (event.kind !== "job") statuses.set(token, event);
  for (const [port, its] of tokens) if (its === token) port.postMessage(event);
}

function parse(message: string): FeedEvent | null {
  const name = /^event: ?(.*)$/m.exec(message)?.[1];
  if (name === "ready") return { kind: "ready" };
  // A name may hold U+2028, which ends a line for a dot.
  const data = /(?:^|\n)data: ?([^\n]*)/.exec(message)?.[1];
  if (!data) return null;
  const job = JSON.parse(data) as Job;
  return { kind: "job", id: job.id, job: name === "deleted" ? null : job };
}

/** EventSource cannot send the token in a header. */
async function read(token: string): Promise<void> {
  const stop = new AbortController();
  let watchdog = setTimeout(() => stop.abort(), SILENCE_MS);
  try {
    const api = new Api(token, () => tell(token, { kind: "refused" }));
    const { body } = await api.request("events", { signal: stop.signal });
    const reader = body?.pipeThrough(new TextDecoderStream()).getReader();
    let unfinished = "";
    while (reader && isWanted(token)) {
      const { done, value } = await reader.read();
      if (done) return;
      clearTimeout(watchdog);
      watchdog = setTimeout(() => stop.abort(), SILENCE_MS);
      const messages = (unfinished + value).split("\n\n");
      unfinished = messages.pop() ?? "";
      for (const event of messages.map(parse)) if (event) tell(token, event);
    }
  } finally {
    clearTimeout(watchdog);
    stop.abort();
  }
}

async function follow(token: string): Promise<void> {
  statuses.set(token, null);
  while (isWanted(token)) {
    await read(token).catch(() => undefined);
    tell(token, { kind: "offline" });
    await new Promise((resolve) => setTimeout(resolve, RETRY_MS));
  }
  statuses.delete(token);
}

function serve(port: Port): void {
  port.onmessage = ({ data: token }: MessageEvent<string | null>) => {
    if (token === null) return void tokens.delete(port);
    tokens.set(port, token);
    const status = statuses.get(token);
    if (status === undefined) void follow(token);
    else if (status) port.postMessage(status);
  };
}

if ("onconnect" in self) self.onconnect = ({ ports }: MessageEvent) => ports.forEach(serve);
else serve(self as unknown as Port);
