import type { VNode } from "preact";

import { jobPath } from "../api/client";
import { useConnection } from "../api/hooks";
import { isActive, type Job } from "../api/types";
import { link } from "../route";
import type { Action } from "../ui/action";
import { ConfirmButton, Select } from "../ui/controls";
import { Icon, type IconName } from "../ui/icons";

const PRIORITIES = new Map([
  [50, "Urgent"],
  [10, "High priority"],
  [0, "Normal priority"],
  [-10, "Low priority"],
]);

/** The job's events bring each result. */
export function Actions({ job, action }: { job: Job; action: Action }): VNode {
  const { api } = useConnection();
  const post = (verb: string, body?: object): void =>
    action.run(() => api.post(jobPath(job.id, verb), body));
  const button = (verb: string, icon: IconName, name: string): VNode => (
    <button key={icon === "play" ? "pause" : verb} onClick={() => post(verb)}>
      <Icon name={icon} />
      {name}
    </button>
  );
  const remove = async (): Promise<void> => {
    await api.delete(jobPath(job.id));
    location.replace(link(""));
  };
  const priorities = [...new Set([...PRIORITIES.keys(), job.priority])].sort((a, b) => b - a);
  return (
    <div class="row">
      {isActive(job) ? (
        <>
          <Select
            label="Priority"
            choices={priorities.map((n) => [String(n), PRIORITIES.get(n) ?? `Priority ${n}`])}
            value={String(job.priority)}
            onChange={(priority) => post("priority", { priority: Number(priority) })}
          />
          {job.paused ? button("resume", "play", "Resume") : button("pause", "pause", "Pause")}
          {button("cancel", "close", "Cancel")}
        </>
      ) : (
        <>
          {job.state !== "succeeded" && button("retry", "play", "Retry")}
          <a class="button" href={link("new", { from: job.id })}>
            <Icon name="again" />
            Bake again with changes
          </a>
          <ConfirmButton
            label="Delete this job"
            verb="Delete"
            question={`Delete ${job.name} and its results?`}
            onConfirm={() => action.run(remove)}
          />
        </>
      )}
    </div>
  );
}
