// A job's stages, each with a map of its chunks in the colours of the workers that ran them.
import type { VNode } from "preact";

import { jobPath } from "../api/client";
import { useConnection, useLoad } from "../api/hooks";
import { isActive, type Job, type Stage, type Stages } from "../api/types";
import { workerName } from "../farm/workers";
import { formatCount, formatDuration } from "../ui/format";

const POLL_MS = 700;
/** Past this, a cell stands for a run of chunks and shows its first. */
const MOST_CELLS = 240;
const COLORS = 8;
const LISTED_WORKERS = 16;
const CELL_STATES: Record<string, string> = { d: "done", r: "running", t: "running" };

function ChunkMap({ stage, workers }: { stage: Stage; workers: Stages["workers"] }): VNode {
  const cells = Math.min(stage.chunks, MOST_CELLS);
  const label = `${stage.chunks_done} of ${formatCount(stage.chunks, "chunk")} done`;
  return (
    <div class="chunks" role="img" aria-label={label}>
      {Array.from({ length: cells }, (_, cell) => {
        const chunk = Math.floor((cell * stage.chunks) / cells);
        const worker = stage.workers[chunk] ?? -1;
        const state = CELL_STATES[stage.states.charAt(chunk)] ?? "waiting";
        return (
          <i
            key={cell}
            class={worker < 0 ? state : `${state} worker-${worker % COLORS}`}
            title={`Chunk ${chunk}: ${state} ${workers[worker] ? `on ${workers[worker].name}` : ""}`}
          />
        );
      })}
    </div>
  );
}

/** Each after all that it needs. */
function inOrder(stages: Stage[]): Stage[] {
  const needs = new Map(stages.map((stage) => [stage.name, stage.needs]));
  const depths = new Map<string, number>();
  const depthOf = (name: string): number => {
    const depth = depths.get(name) ?? 1 + Math.max(0, ...(needs.get(name) ?? []).map(depthOf));
    depths.set(name, depth);
    return depth;
  };
  return [...stages].sort((a, b) => depthOf(a.name) - depthOf(b.name));
}

export function StageList({ job }: { job: Job }): VNode | null {
  const { api } = useConnection();
  const { value } = useLoad(
    (signal) => api.get<Stages>(jobPath(job.id, "stages"), signal),
    [job.state],
    isActive(job) ? POLL_MS : undefined,
  );
  if (!value) return null;
  const { stages, workers } = value;
  const timeOf = ({ name }: Stage): string => {
    const timing = job.timings.stages.find((stage) => stage.name === name);
    return !timing ? "" : timing.reused ? "reused" : formatDuration(timing.seconds);
  };
  return (
    <section class="card stages" aria-label="Stages">
      <h2>Stages</h2>
      <ol>
        {inOrder(stages).map((stage) => (
          <li key={stage.name} class={stage.state} title={stage.activity}>
            <span class="clipped">{stage.name}</span>
            <ChunkMap stage={stage} workers={workers} />
            <span class="muted">{timeOf(stage)}</span>
          </li>
        ))}
      </ol>
      {workers.length > 0 && (
        <ul class="legend" aria-label="Workers">
          {workers.slice(0, LISTED_WORKERS).map(({ id, name }, index) => (
            <li key={id}>
              <i class={`worker-${index % COLORS}`} />
              <span class="clipped">{workerName({ id, name }, workers)}</span>
            </li>
          ))}
          {workers.length > LISTED_WORKERS && <li>and {workers.length - LISTED_WORKERS} more</li>}
        </ul>
      )}
    </section>
  );
}
