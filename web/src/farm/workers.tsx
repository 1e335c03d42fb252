import type { VNode } from "preact";

import { farmAddress } from "../api/client";
import { useConnection, useGet } from "../api/hooks";
import type { FarmWorker } from "../api/types";
import { link } from "../route";
import { useAction } from "../ui/action";
import { Code, Empty } from "../ui/controls";
import { formatCount, formatSize, formatWord } from "../ui/format";

const POLL_MS = 1000;

type Named = Pick<FarmWorker, "id" | "name">;

/** Workers on one machine have one name. */
export function workerName({ id, name }: Named, all: Named[]): string {
  const shared = all.some((other) => other.name === name && other.id !== id);
  return shared ? `${name} · ${id.slice(0, 4)}` : name;
}

function Doing({ worker: { chunk, reason, state } }: { worker: FarmWorker }): VNode {
  if (!chunk)
    return <span class="muted">{reason ?? (state === "busy" ? "Another project's job" : "")}</span>;
  return (
    <>
      <a href={link(`jobs/${chunk.job}`)}>{chunk.job_name}</a>
      <p class="muted">
        {chunk.stage}, chunk {chunk.chunk}
      </p>
    </>
  );
}

export function Workers(): VNode {
  const { api, identity } = useConnection();
  const { value, reload } = useGet<{ workers: FarmWorker[] }>("workers", POLL_MS);
  const { failure, run } = useAction();
  const steer = ({ id, state }: FarmWorker): VNode => {
    const verb = state === "idle" || state === "busy" ? "drain" : "resume";
    const path = `workers/${encodeURIComponent(id)}/${verb}`;
    return (
      <button onClick={() => run(() => api.post(path).then(reload))}>{formatWord(verb)}</button>
    );
  };
  return (
    <section class="card" aria-label="Workers">
      <h2>Workers</h2>
      {failure}
      {value?.workers.length === 0 && (
        <Empty icon="worker" title="No worker is connected">
          <p>Jobs wait until one is. Start one on any machine, with a worker's token:</p>
          <Code
            label="The command"
            text={`BAKEFARM_TOKEN=… bakefarm-worker --server ${farmAddress()}`}
          />
        </Empty>
      )}
      {!!value?.workers.length && (
        <table class="workers">
          <thead>
            <tr>
              <th>Name</th>
              <th>State</th>
              <th>Working on</th>
              <th>Speed</th>
              <th>Done</th>
              <td />
            </tr>
          </thead>
          <tbody>
            {value.workers.map((worker) => (
              <tr key={worker.id}>
                <td>
                  <strong>{workerName(worker, value.workers)}</strong>
                  <p class="muted">
                    {formatCount(worker.threads, "thread")}, {formatSize(worker.memory)}
                  </p>
                </td>
                <td>
                  <span class={`badge ${worker.state}`}>{formatWord(worker.state)}</span>
                </td>
                <td class="wide">
                  <Doing worker={worker} />
                </td>
                <td title="1 is the farm's average">
                  {worker.speed !== null && `${worker.speed.toFixed(2)} ×`}
                </td>
                <td>
                  {formatCount(worker.chunks_done, "chunk")}
                  {worker.chunks_failed > 0 && <p class="reason">{worker.chunks_failed} failed</p>}
                </td>
                <td>{identity?.operator && worker.state !== "lost" && steer(worker)}</td>
              </tr>
            ))}
          </tbody>
        </table>
      )}
    </section>
  );
}
