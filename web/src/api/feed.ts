// The project's events. A browser opens six connections to a server at most, so all tabs share
// one stream, which feed_worker.ts holds.
import type { Job } from "./types";

export type FeedEvent =
  /** Events may have been missed, so whatever is on show must be fetched again. */
  | { kind: "ready" }
  | { kind: "offline" }
  | { kind: "refused" }
  | { kind: "job"; id: string; job: Job | null };

type Listener = (event: FeedEvent) => void;

export class Feed {
  private readonly listeners = new Set<Listener>();

  /** Returns a function that disconnects. */
  connect(token: string): () => void {
    const port =
      typeof SharedWorker === "function" ? new SharedWorker(FEED_URL).port : new Worker(FEED_URL);
    port.onmessage = ({ data }: MessageEvent<FeedEvent>) =>
      this.listeners.forEach((listener) => listener(data));
    const rejoin = ({ persisted }: PageTransitionEvent): unknown =>
      persisted && port.postMessage(token);
    const leave = (): void => port.postMessage(null);
    port.postMessage(token);
    addEventListener("pageshow", rejoin);
    addEventListener("pagehide", leave);
    return () => {
      leave();
      removeEventListener("pageshow", rejoin);
      removeEventListener("pagehide", leave);
    };
  }

  /** Returns a function that stops listening. */
  listen(listener: Listener): () => void {
    this.listeners.add(listener);
    return () => this.listeners.delete(listener);
  }
}
