import type { VNode } from "preact";
import { useEffect } from "preact/hooks";

import { Failure, useAction } from "./action";
import { type Api, isActive } from "./api";
import { formatTime } from "./format";
import { useJob } from "./live";
import { Results } from "./results";
import { Progress, StateBadge } from "./status";

export function Placeholder({ title, text }: { title: string; text: string }): VNode {
  return (
    <section class="placeholder">
      <img src="icon.svg" alt="" />
      <h2>{title}</h2>
      <p class="muted">{text}</p>
    </section>
  );
}

/** `onChange` tells that the job's state has changed, or that it is gone. */
export function JobPage(props: { api: Api; id: string; onChange: () => void }): VNode | null {
  const { api, id, onChange } = props;
  const { job, missing } = useJob(api, id);
  const { busy, failure, run } = useAction();
  useEffect(onChange, [job?.state]);
  if (missing) return <Placeholder title="No such job" text="It may have been deleted." />;
  if (!job) return null;

  const remove = async (): Promise<void> => {
    if (!confirm(`Delete ${job.name} and its results?`)) return;
    await api.delete(id);
    location.replace("#");
    onChange();
  };

  return (
    <article class="card job">
      <header>
        <div>
          <h2>{job.name}</h2>
          <p class="muted facts">
            <StateBadge job={job} />
            <span>{formatTime(job.created_at)}</span>
            <code title="The job's id">{job.id}</code>
          </p>
        </div>
        {isActive(job) ? (
          <button key="cancel" disabled={busy} onClick={() => run(() => api.cancel(id))}>
            Cancel
          </button>
        ) : (
          <button key="delete" disabled={busy} onClick={() => run(remove)}>
            Delete
          </button>
        )}
      </header>
      {failure}
      {isActive(job) && <Progress job={job} />}
      {job.error && <Failure message={job.error.message} />}
      {job.warnings.length > 0 && (
        <ul class="notice warnings" aria-label="Warnings">
          {job.warnings.map((warning) => (
            <li key={warning}>{warning}</li>
          ))}
        </ul>
      )}
      {job.state === "succeeded" && <Results api={api} job={job} />}
    </article>
  );
}
