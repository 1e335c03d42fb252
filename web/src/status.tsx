import type { VNode } from "preact";

import type { Job } from "./api";
import { formatDuration } from "./format";

export function StateBadge({ job }: { job: Job }): VNode {
  return <span class={`badge ${job.state}`}>{job.state}</span>;
}

export function Progress({ job }: { job: Job }): VNode {
  const { fraction, message, eta_seconds } = job.progress;
  return (
    <div class="progress">
      <progress value={fraction} aria-label={`Progress of ${job.name}`} />
      <span class="name">{message}</span>
      <span class="muted">
        {Math.floor(fraction * 100)} %{eta_seconds ? ` · ${formatDuration(eta_seconds)} left` : ""}
      </span>
    </div>
  );
}
