import type { VNode } from "preact";

import { isActive, type Job } from "../api/types";
import { link } from "../route";
import { formatCount, formatDuration, formatWord } from "../ui/format";
import { Icon } from "../ui/icons";

export function StateBadge({ job }: { job: Job }): VNode {
  const state = job.paused && isActive(job) ? "paused" : job.state;
  return <span class={`badge ${state}`}>{formatWord(state)}</span>;
}

export function Progress({ job }: { job: Job }): VNode {
  const { fraction, message, eta_seconds: left } = job.progress;
  const timed = left !== null && !job.paused && !job.waiting;
  return (
    <div class="progress">
      <span class="clipped message">{job.waiting ?? message}</span>
      <span class="muted">
        {timed && `${formatDuration(Math.max(Math.ceil(left), 1)).replace(".0", "")} left · `}
        {Math.floor(100 * fraction)} %
      </span>
      <progress aria-label="Progress" value={fraction} />
    </div>
  );
}

export function WarningCount({ job }: { job: Job }): VNode {
  return (
    <span class="caution">
      <Icon name="warning" />
      {formatCount(job.warnings.length, "warning")}
    </span>
  );
}

export function Labels({ job }: { job: Job }): VNode {
  return (
    <>
      {Object.entries(job.labels).map(([key, value]) => (
        <a key={key} class="label clipped" href={link("", { label: `${key}=${value}` })}>
          {key}={value}
        </a>
      ))}
    </>
  );
}
