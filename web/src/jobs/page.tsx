import type { VNode } from "preact";
import { useState } from "preact/hooks";

import { useJob, useMaySubmit } from "../api/hooks";
import { isActive, type Job } from "../api/types";
import { link, useTitle } from "../route";
import { Failure, useAction } from "../ui/action";
import { Busy, Empty } from "../ui/controls";
import { formatDuration, formatTime } from "../ui/format";
import { lazy } from "../ui/lazy";
import { Actions } from "./actions";
import { Inputs, Log } from "./details";
import { Downloads } from "./downloads";
import { StageList } from "./stages";
import { Labels, Progress, StateBadge, WarningCount } from "./status";
import { MissingFiles, Warnings } from "./warnings";

const JobViewer = lazy(async () => (await import("../viewer/viewers")).JobViewer);
const ImageViewer = lazy(async () => (await import("../images/viewer")).ImageViewer);

interface Place {
  tab: string | undefined;
  query: URLSearchParams;
}

function hasLevel({ previews, artifacts }: Job): boolean {
  return (
    previews.some(({ name }) => name === "view.json") ||
    artifacts.some(({ name }) => /\.(glb|probe|dat|bin)$/.test(name))
  );
}

/** The first is shown unless the URL names another. */
function tabsOf(job: Job): [string, string][] {
  const tabs: [string, string, boolean][] = [
    ["level", "Level", hasLevel(job) || isActive(job)],
    ["images", "Images", job.artifacts.some(({ name }) => /\.(exr|png)$/.test(name))],
    ["log", "Log", true],
    ["inputs", "Inputs", true],
  ];
  return tabs.filter(([, , offered]) => offered).map(([tab, name]) => [tab, name]);
}

function Waiting({ job }: { job: Job }): VNode {
  return (
    <div class="blank">
      <Empty icon="cube" title="Your light appears here">
        {job.waiting ?? "A first look comes long before the bake is done"}.
      </Empty>
    </div>
  );
}

function Shown({ job, tab: asked, query }: Place & { job: Job }): VNode {
  const action = useAction();
  const [names, setNames] = useState<ReadonlySet<string>>(new Set());
  const [framed, setFramed] = useState<string[] | null>(null);
  const tabs = tabsOf(job);
  const tab = (tabs.find(([offered]) => offered === asked) ?? tabs[0])?.[0];
  const percent = job.state === "running" ? `${Math.floor(100 * job.progress.fraction)} % · ` : "";
  useTitle(percent + job.name);
  const frame = (chosen: string[]): void => {
    setFramed(chosen);
    if (tab !== "level") location.assign(link(`jobs/${job.id}`));
    scrollTo({ top: 0, behavior: "smooth" });
  };
  return (
    <>
      <header class="heading">
        <div>
          <h1>{job.name}</h1>
          <p class="facts">
            <StateBadge job={job} />
            <span>
              {formatTime(job.created_at)} · {job.submitter}
              {job.state === "succeeded" && ` · ${formatDuration(job.timings.total_seconds)}`}
            </span>
            <Labels job={job} />
            {job.warnings.length > 0 && (
              <button
                class="plain"
                onClick={() =>
                  document.querySelector(".warnings")?.scrollIntoView({ behavior: "smooth" })
                }
              >
                <WarningCount job={job} />
              </button>
            )}
          </p>
        </div>
        {useMaySubmit() && <Actions job={job} action={action} />}
      </header>
      {action.failure}
      {job.error && <Failure message={job.error.message} />}
      <MissingFiles job={job} />
      <div class="columns job">
        <div>
          <section class="card flush">
            <nav class="tabs" aria-label="Views of the job">
              {tabs.map(([path, name]) => (
                <a
                  key={path}
                  href={link(`jobs/${job.id}/${path}`)}
                  aria-current={path === tab ? "page" : undefined}
                >
                  {name}
                </a>
              ))}
            </nav>
            {tab === "level" && !hasLevel(job) && <Waiting job={job} />}
            {tab === "level" && hasLevel(job) && (
              <JobViewer job={job} query={query} framed={framed} onNames={setNames} />
            )}
            {tab === "images" && <ImageViewer job={job} query={query} />}
            {tab === "log" && <Log job={job} />}
            {tab === "inputs" && <Inputs job={job} />}
          </section>
          <Warnings job={job} names={names} onFrame={frame} />
        </div>
        <div>
          {isActive(job) && (
            <section class="card now" aria-label="Progress">
              <Progress job={job} />
            </section>
          )}
          {job.state === "succeeded" && <Downloads job={job} />}
          <StageList job={job} />
        </div>
      </div>
    </>
  );
}

export function JobPage({ id, ...place }: Place & { id: string }): VNode {
  const { job, error } = useJob(id);
  if (job) return <Shown job={job} {...place} />;
  if (error) return <Failure message={error.message} />;
  if (job === undefined) return <Busy>Loading…</Busy>;
  return (
    <Empty icon="search" title="There is no such job">
      <p>It was deleted, or belongs to another project.</p> <a href={link("")}>Go to the jobs</a>
    </Empty>
  );
}
