// Hooks that keep the page in step with the farm, across restarts of the server too.
import { useEffect, useState } from "preact/hooks";

import { type Api, ApiError, isActive, type Job, type Setting } from "./api";

const SOON_MS = 1000;
const IDLE_MS = 3000;

/** One attempt. It gives the milliseconds until the next, or null when there is no more to do. */
type Step = (signal: AbortSignal) => Promise<number | null>;

function useVisible(): boolean {
  const [visible, setVisible] = useState(!document.hidden);
  useEffect(() => {
    const update = (): void => setVisible(!document.hidden);
    document.addEventListener("visibilitychange", update);
    return () => document.removeEventListener("visibilitychange", update);
  }, []);
  return visible;
}

/**
 * Repeats a step, from the start whenever one of `keys` changes, and gives the last attempt's
 * failure. A hidden tab rests, because a browser has only six connections to a server.
 */
function useRepeated(step: Step, keys: unknown[]): unknown {
  const visible = useVisible();
  const [failure, setFailure] = useState<unknown>(null);
  useEffect(() => {
    const stop = new AbortController();
    let timer: number | undefined;
    const attempt = async (): Promise<void> => {
      let wait: number | null;
      let caught: unknown = null;
      try {
        wait = await step(stop.signal);
      } catch (error) {
        caught = error;
        wait = isMissing(error) ? null : SOON_MS;
      }
      if (stop.signal.aborted) return;
      setFailure(caught);
      if (wait !== null) timer = setTimeout(() => void attempt(), wait);
    };
    if (visible) void attempt();
    return () => {
      stop.abort();
      clearTimeout(timer);
    };
  }, [visible, ...keys]);
  return failure;
}

function isMissing(failure: unknown): boolean {
  return failure instanceof ApiError && failure.status === 404;
}

export function useSettings(api: Api): Setting[] {
  const [settings, setSettings] = useState<Setting[]>([]);
  useRepeated(
    async (signal) => {
      setSettings(await api.settings(signal));
      return null;
    },
    [api],
  );
  return settings;
}

interface LiveJobs {
  /** Null until the first answer. */
  jobs: Job[] | null;
  offline: boolean;
  refresh: () => void;
}

export function useJobs(api: Api): LiveJobs {
  const [jobs, setJobs] = useState<Job[] | null>(null);
  const [round, setRound] = useState(0);
  const failure = useRepeated(
    async (signal) => {
      const latest = await api.jobs(signal);
      setJobs(latest);
      return latest.some(isActive) ? SOON_MS : IDLE_MS;
    },
    [api, round],
  );
  return { jobs, offline: failure !== null, refresh: () => setRound((last) => last + 1) };
}

/** Follows one job's events. Key the component by `id`. */
export function useJob(api: Api, id: string): { job: Job | null; missing: boolean } {
  const [job, setJob] = useState<Job | null>(null);
  const failure = useRepeated(
    async (signal) => {
      let ended = false;
      for await (const latest of api.events(id, signal)) {
        setJob(latest);
        ended = !isActive(latest);
      }
      return ended ? null : SOON_MS;
    },
    [api, id],
  );
  return { job, missing: isMissing(failure) };
}

/** An object URL of an artifact, once it has arrived. Key the component by `id` and `name`. */
export function useArtifactUrl(api: Api, id: string, name: string): string | null {
  const [url, setUrl] = useState<string | null>(null);
  useRepeated(
    async (signal) => {
      if (!url) setUrl(URL.createObjectURL(await api.artifact(id, name, signal)));
      return null;
    },
    [api, id, name],
  );
  useEffect(() => (url ? () => URL.revokeObjectURL(url) : undefined), [url]);
  return url;
}
