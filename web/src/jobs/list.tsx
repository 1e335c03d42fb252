import type { VNode } from "preact";
import { useEffect, useRef, useState } from "preact/hooks";

import { useConnection, useFeed, useLoad, useMaySubmit } from "../api/hooks";
import { isActive, type Job, type JobPage } from "../api/types";
import { link, linkWith, queryText, setQuery, useTitle } from "../route";
import { LevelDropZone } from "../submit/files";
import type { PickedFile } from "../submit/uploads";
import { Failure } from "../ui/action";
import { Busy, Empty, Segments } from "../ui/controls";
import { formatDuration, formatTime } from "../ui/format";
import { Icon } from "../ui/icons";
import { Labels, Progress, StateBadge, WarningCount } from "./status";
import { Thumbnail } from "./thumbnail";

const PAGE_JOBS = "24";
/** A busy farm's list is fetched again at most this often. */
const CALM_MS = 400;
const STATES = [
  ["", "All"],
  ["queued,running", "Active"],
  ["succeeded", "Succeeded"],
  ["failed", "Failed"],
  ["cancelled", "Cancelled"],
] as const;

/** Events update the jobs on show. One that may change which jobs those are fetches the page. */
function useLivePage(path: string): { page: JobPage | undefined; error: Error | undefined } {
  const { api } = useConnection();
  const [heard] = useState(() => new Map<string, { job: Job | null; at: number }>());
  const [, redraw] = useState({});
  const pending = useRef({ wanted: false, fetching: false });
  const { value, error, reload } = useLoad(
    async (signal) => {
      const start = performance.now();
      pending.current = { wanted: false, fetching: true };
      const page = await api.get<JobPage>(path, signal);
      pending.current.fetching = false;
      for (const [id, { at }] of heard) if (at < start) heard.delete(id);
      return page;
    },
    [path],
  );
  useEffect(() => {
    const check = (): unknown =>
      pending.current.wanted && !pending.current.fetching && !document.hidden && reload();
    const timer = setInterval(check, CALM_MS);
    return () => clearInterval(timer);
  }, []);
  useFeed((event) => {
    if (event.kind === "ready") pending.current.wanted = true;
    if (event.kind !== "job") return;
    const shown = value?.jobs.find(({ id }) => id === event.id);
    const before = heard.get(event.id)?.job ?? shown;
    heard.set(event.id, { job: event.job, at: performance.now() });
    if (before?.state !== event.job?.state) pending.current.wanted = true;
    if (shown) redraw({});
  });
  const latest = (job: Job): Job | [] => (heard.get(job.id) ?? { job }).job ?? [];
  return { page: value && { ...value, jobs: value.jobs.flatMap(latest) }, error };
}

function Outcome({ job }: { job: Job }): VNode | null {
  if (isActive(job)) return <Progress job={job} />;
  if (job.error) return <p class="reason">{job.error.message}</p>;
  if (job.state !== "succeeded") return null;
  return (
    <p class="muted row">
      Baked in {formatDuration(job.timings.total_seconds)}
      {job.warnings.length > 0 && <WarningCount job={job} />}
    </p>
  );
}

function Row({ job }: { job: Job }): VNode {
  return (
    <li>
      <Thumbnail job={job} />
      <div class="about">
        <a class="clipped title" href={link(`jobs/${job.id}`)}>
          {job.name}
        </a>
        <p class="facts">
          <span class="clipped">
            {formatTime(job.created_at)} · {job.submitter}
          </span>
          <Labels job={job} />
        </p>
      </div>
      <div class="outcome">
        <Outcome job={job} />
      </div>
      <StateBadge job={job} />
    </li>
  );
}

function Filters({ query }: { query: URLSearchParams }): VNode {
  const label = query.get("label");
  return (
    <div class="filters" role="search">
      <label class="search">
        <Icon name="search" />
        <input
          type="search"
          aria-label="Search by name"
          placeholder="Search by name"
          value={query.get("search") ?? ""}
          onInput={(event) => setQuery({ search: event.currentTarget.value, cursor: null })}
        />
      </label>
      <Segments
        label="State"
        choices={[...STATES]}
        value={query.get("state") ?? ""}
        onChange={(state) => setQuery({ state, cursor: null })}
      />
      {label && (
        <a class="button" href={linkWith({ label: null, cursor: null })} title="Remove this filter">
          <span class="clipped">{label}</span>
          <Icon name="close" />
        </a>
      )}
    </div>
  );
}

export function JobList(props: {
  query: URLSearchParams;
  onFiles: (files: PickedFile[]) => void;
}): VNode {
  const { query, onFiles } = props;
  const filter = Object.fromEntries(
    ["search", "state", "label", "cursor"].map((key) => [key, query.get(key)]),
  );
  const { page, error } = useLivePage(`jobs${queryText({ ...filter, limit: PAGE_JOBS })}`);
  const maySubmit = useMaySubmit();
  const filtered = Object.values(filter).some(Boolean);
  const none = page?.jobs.length === 0;
  useTitle("Jobs");
  return (
    <>
      <header class="heading">
        <h1>Jobs</h1>
        <Filters query={query} />
      </header>
      {error && <Failure message={error.message} />}
      {!page && !error && <Busy>Loading…</Busy>}
      {none && filtered && (
        <Empty icon="search" title="No job matches">
          <a href={link("")}>Show all jobs</a>
        </Empty>
      )}
      {none && !filtered && (
        <>
          <p class="muted">Nothing has been baked yet.</p>
          {maySubmit && <LevelDropZone onFiles={onFiles} />}
        </>
      )}
      {page && !none && (
        <ul class="card flush jobs" aria-label="Jobs">
          {page.jobs.map((job) => (
            <Row key={job.id} job={job} />
          ))}
        </ul>
      )}
      {(filter.cursor || page?.next) && (
        <nav class="row paging" aria-label="Pages">
          {filter.cursor && (
            <a class="button" href={linkWith({ cursor: null })}>
              Newest
            </a>
          )}
          {page?.next && (
            <a class="button" href={linkWith({ cursor: page.next })}>
              Older
            </a>
          )}
        </nav>
      )}
    </>
  );
}
