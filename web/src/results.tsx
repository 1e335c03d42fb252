import type { VNode } from "preact";
import { useState } from "preact/hooks";

import { useAction } from "./action";
import type { Api, Job } from "./api";
import { formatSize } from "./format";
import { useArtifactUrl } from "./live";

interface Props {
  api: Api;
  job: Job;
}

/** Long enough for the browser to have begun the download, after which it holds the data itself. */
const DOWNLOAD_URL_LIFE_MS = 60_000;

/** A plain link cannot carry the token, so downloads pass through the page. */
function save(content: Blob, name: string): void {
  const link = document.createElement("a");
  link.href = URL.createObjectURL(content);
  link.download = name;
  link.click();
  setTimeout(() => URL.revokeObjectURL(link.href), DOWNLOAD_URL_LIFE_MS);
}

function Picture({ api, job, name }: Props & { name: string }): VNode {
  const url = useArtifactUrl(api, job.id, name);
  return <div class="picture">{url ? <img src={url} alt={name} /> : "Loading…"}</div>;
}

function Pictures({ api, job }: Props): VNode | null {
  const names = job.artifacts.map(({ name }) => name).filter((name) => name.endsWith(".png"));
  const [shown, setShown] = useState(names.find((name) => name.startsWith("lightmap")) ?? names[0]);
  if (shown === undefined) return null;
  return (
    <div class="pictures">
      <Picture key={shown} api={api} job={job} name={shown} />
      <div>
        {names.map((name) => (
          <label key={name} class="choice">
            <input
              type="radio"
              name="picture"
              checked={name === shown}
              onChange={() => setShown(name)}
            />
            {name}
          </label>
        ))}
      </div>
    </div>
  );
}

function Downloads({ api, job }: Props): VNode {
  const { busy, failure, run } = useAction();
  const zipName = `${job.name.replace(/\.\w+$/, "")}.zip`;
  return (
    <div class="downloads">
      <button
        class="primary"
        disabled={busy}
        onClick={() => run(async () => save(await api.zip(job.id), zipName))}
      >
        {busy ? "Downloading…" : "Download all as zip"}
      </button>
      {failure}
      <ul>
        {job.artifacts.map(({ name, size, sha256 }) => (
          <li key={name}>
            <button
              class="plain"
              title={`SHA-256 ${sha256}`}
              aria-label={`Download ${name}`}
              onClick={() => run(async () => save(await api.artifact(job.id, name), name))}
            >
              <span class="name">{name}</span>
              <span class="muted">{formatSize(size)}</span>
              <span class="arrow">↓</span>
            </button>
          </li>
        ))}
      </ul>
    </div>
  );
}

export function Results(props: Props): VNode {
  return (
    <div class="results">
      <Pictures {...props} />
      <Downloads {...props} />
    </div>
  );
}
