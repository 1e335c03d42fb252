import type { VNode } from "preact";

import { useConnection, useGet } from "../api/hooks";
import type { FarmLoad } from "../api/types";
import { useTitle } from "../route";
import { Failure } from "../ui/action";
import { formatCount } from "../ui/format";
import { Plot } from "./plot";
import { Tokens } from "./tokens";
import { Workers } from "./workers";

const POLL_MS = 1000;

export function FarmPage(): VNode {
  const { identity } = useConnection();
  const { value: load, error } = useGet<FarmLoad>("farm", POLL_MS);
  const series = (key: "chunks_queued" | "chunks_per_second"): [number, number][] =>
    load?.history.map((sample) => [sample.time, sample[key]]) ?? [];
  useTitle("Farm");
  return (
    <>
      <header class="heading">
        <div>
          <h1>Farm</h1>
          <p class="muted">
            {load
              ? `${load.workers_busy} of ${formatCount(load.workers, "worker")} busy · ` +
                `${formatCount(load.jobs_running, "job")} running · ${load.jobs_queued} queued`
              : "Loading…"}
          </p>
        </div>
      </header>
      {error && <Failure message={error.message} />}
      {load?.disk_full && <Failure message="The server's disk is full. Delete some jobs." />}
      <div class="plots">
        <Plot title="Queue" unit="chunks waiting" samples={series("chunks_queued")} />
        <Plot title="Throughput" unit="chunks a second" samples={series("chunks_per_second")} />
      </div>
      <Workers />
      {identity?.role === "admin" && <Tokens identity={identity} />}
    </>
  );
}
