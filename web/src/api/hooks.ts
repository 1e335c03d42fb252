// Hooks that keep a view in step with the farm, across restarts of the server too.
import { createContext } from "preact";
import { useContext, useEffect, useLayoutEffect, useRef, useState } from "preact/hooks";

import { type Api, ApiError, jobPath } from "./client";
import type { Feed, FeedEvent } from "./feed";
import type { Identity, Job } from "./types";

const RETRY_MS = 1500;

export interface Connection {
  api: Api;
  feed: Feed;
  /** Undefined until the farm has answered. */
  identity: Identity | undefined;
}

export const ConnectionContext = createContext(null as unknown as Connection);

export function useConnection(): Connection {
  return useContext(ConnectionContext);
}

export function useMaySubmit(): boolean {
  const role = useConnection().identity?.role;
  return role === "submitter" || role === "admin";
}

export function useFeed(listener: (event: FeedEvent) => void): void {
  const { feed } = useConnection();
  const latest = useRef(listener);
  latest.current = listener;
  useLayoutEffect(() => feed.listen((event) => latest.current(event)), [feed]);
}

export interface Loaded<T> {
  /** The last result. It stays while the next one loads. */
  value: T | undefined;
  error: Error | undefined;
  /** Whether the result for the present keys is still to come. */
  loading: boolean;
  reload: () => void;
}

/** No answer, a body that broke off, or a proxy that cannot reach the farm. */
function mayPass(error: unknown): boolean {
  if (error instanceof ApiError) return error.status === 0 || error.status > 500;
  return error instanceof TypeError && /network|fetch|load failed/i.test(error.message);
}

/** Loads whenever one of `keys` changes, and again every `everyMs` while the tab is visible. */
export function useLoad<T>(
  load: (signal: AbortSignal) => Promise<T> | undefined,
  keys: unknown[],
  everyMs?: number,
): Loaded<T> {
  const [state, setState] = useState<{ value?: T; error?: Error; keys?: unknown[] }>({});
  const [round, setRound] = useState(0);
  useLayoutEffect(() => {
    const stop = new AbortController();
    let timer: number | undefined;
    const later = (wait: number): void => {
      timer = setTimeout(() => (document.hidden ? later(wait) : void attempt()), wait);
    };
    const attempt = async (): Promise<void> => {
      try {
        const value = await load(stop.signal);
        if (stop.signal.aborted) return;
        setState({ value, keys });
        if (everyMs) later(everyMs);
      } catch (error) {
        if (stop.signal.aborted) return;
        if (mayPass(error)) later(RETRY_MS);
        else setState({ error: error as Error, keys });
      }
    };
    void attempt();
    return () => {
      stop.abort();
      clearTimeout(timer);
    };
  }, [round, everyMs, ...keys]);
  const loading = !state.keys || keys.some((key, i) => key !== state.keys?.[i]);
  const reload = (): void => setRound((last) => last + 1);
  return { value: state.value, error: loading ? undefined : state.error, loading, reload };
}

export function useGet<T>(path: string | null, everyMs?: number): Loaded<T> {
  const { api } = useConnection();
  return useLoad((signal) => (path ? api.get<T>(path, signal) : undefined), [path], everyMs);
}

/** Follows one job; null once it is deleted. Key the component by `id`. */
export function useJob(id: string): { job: Job | null | undefined; error: Error | undefined } {
  const { value, error, reload } = useGet<Job>(jobPath(id));
  // While the stream is up, its last word on a job is never overtaken for long.
  const [heard, setHeard] = useState<{ job: Job | null; stale: boolean }>();
  useEffect(() => setHeard((last) => (last?.stale ? undefined : last)), [value, error]);
  useFeed((event) => {
    if (event.kind === "job" && event.id === id) setHeard({ job: event.job, stale: false });
    if (event.kind !== "ready") return;
    setHeard((last) => last && { ...last, stale: true });
    reload();
  });
  if (error instanceof ApiError && error.status === 404) return { job: null, error: undefined };
  return { job: heard ? heard.job : value, error };
}
