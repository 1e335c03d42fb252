// A job's log, and what it was given.
import type { VNode } from "preact";

import { jobPath } from "../api/client";
import { useConnection, useGet, useLoad } from "../api/hooks";
import { isActive, type Job, type Setting, type Settings, type StoredFile } from "../api/types";
import { settingTexts } from "../submit/values";
import { Failure } from "../ui/action";
import { formatSize } from "../ui/format";

const POLL_MS = 2000;

export function Log({ job }: { job: Job }): VNode {
  const { api } = useConnection();
  const { value, error } = useLoad(
    async (signal) => (await api.blob(jobPath(job.id, "log"), signal)).text(),
    [job.state],
    isActive(job) ? POLL_MS : undefined,
  );
  if (error) return <Failure message={error.message} />;
  const lines = value?.split("\n").filter(Boolean) ?? [];
  return (
    <ol class="log" aria-label="Log">
      {lines.map((line, index) => {
        const time = line.split(" ", 1).join();
        return (
          <li key={index}>
            <time dateTime={time} title={time}>
              {new Date(time).toLocaleTimeString()}
            </time>
            <span>{line.slice(time.length + 1)}</span>
          </li>
        );
      })}
    </ol>
  );
}

function Pairs({ pairs }: { pairs: [string, string][] }): VNode {
  return (
    <dl class="pairs">
      {pairs.map(([name, value]) => (
        <div key={name}>
          <dt>{name}</dt>
          <dd>{value}</dd>
        </div>
      ))}
    </dl>
  );
}

export function Inputs({ job }: { job: Job }): VNode {
  const table = useGet<{ settings: Setting[] }>("settings").value?.settings ?? [];
  const settings = useGet<Record<"given" | "resolved", Settings>>(jobPath(job.id, "settings"));
  const files = useGet<{ files: StoredFile[] }>(jobPath(job.id, "files")).value?.files ?? [];
  const given = Object.entries(settingTexts(settings.value?.given ?? {}, table));
  return (
    <div class="inputs">
      <h2>Files</h2>
      <Pairs pairs={files.map(({ name, role, size }) => [name, `${role}, ${formatSize(size)}`])} />
      <h2>Settings</h2>
      {given.length ? (
        <Pairs pairs={given} />
      ) : (
        <p class="muted">All were left at their defaults.</p>
      )}
      <details>
        <summary>With the defaults</summary>
        <Pairs pairs={Object.entries(settingTexts(settings.value?.resolved ?? {}, table))} />
      </details>
    </div>
  );
}
