import type { VNode } from "preact";

import { isActive, type Job } from "./api";
import { formatTime } from "./format";
import { jobLink } from "./session";
import { Progress, StateBadge } from "./status";

function summary({ created_at, error, warnings }: Job): string {
  if (error) return error.message;
  const count = warnings.length;
  return formatTime(created_at) + (count ? ` · ${count} warning${count > 1 ? "s" : ""}` : "");
}

export function JobList({ jobs, shownId }: { jobs: Job[] | null; shownId: string | null }): VNode {
  return (
    <nav class="card jobs" aria-label="Jobs">
      <h2>Jobs</h2>
      {jobs?.length === 0 && <p class="muted">Nothing has been baked yet.</p>}
      <ul>
        {jobs?.map((job) => (
          <li key={job.id}>
            <a href={jobLink(job.id)} aria-current={job.id === shownId}>
              <strong class="name">{job.name}</strong>
              <StateBadge job={job} />
              {isActive(job) ? (
                <Progress job={job} />
              ) : (
                <span class="name muted summary">{summary(job)}</span>
              )}
            </a>
          </li>
        ))}
      </ul>
    </nav>
  );
}
