import type { VNode } from "preact";

import { jobPath } from "../api/client";
import { useConnection } from "../api/hooks";
import type { Job } from "../api/types";
import { useAction } from "../ui/action";
import { formatSize } from "../ui/format";
import { Icon } from "../ui/icons";

/** The browser may still be copying the blob for a while after the click. */
const KEEP_BLOB_MS = 60_000;

/** A link cannot send the token, so the file is fetched first. */
function Download(props: { path: string; name: string; size: number; all?: boolean }): VNode {
  const { path, name, size, all } = props;
  const { api } = useConnection();
  const { busy, failure, run } = useAction();
  const save = async (): Promise<void> => {
    const href = URL.createObjectURL(await api.blob(path));
    Object.assign(document.createElement("a"), { href, download: name }).click();
    setTimeout(() => URL.revokeObjectURL(href), KEEP_BLOB_MS);
  };
  return (
    <>
      <button class={all ? "primary" : "plain"} onClick={() => busy || run(save)}>
        <Icon name="download" />
        <span class="clipped">{all ? "Download all" : name}</span>{" "}
        <small>{busy ? "Fetching…" : formatSize(size)}</small>
      </button>
      {failure}
    </>
  );
}

export function Downloads({ job }: { job: Job }): VNode {
  return (
    <section class="card downloads" aria-label="Downloads">
      <Download
        all
        path={jobPath(job.id, "artifacts.zip")}
        name={`${job.name.replace(/\.\w+$/, "")}-baked.zip`}
        size={job.artifacts.reduce((sum, { size }) => sum + size, 0)}
      />
      <ul>
        {job.artifacts.map(({ name, size }) => (
          <li key={name}>
            <Download path={jobPath(job.id, "artifacts", name)} name={name} size={size} />
          </li>
        ))}
      </ul>
    </section>
  );
}
