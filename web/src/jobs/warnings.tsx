import type { VNode } from "preact";

import type { Job } from "../api/types";
import { link } from "../route";
import { formatCount } from "../ui/format";
import { Icon } from "../ui/icons";

const LISTED_FILES = 12;

interface Framing {
  /** What the viewer can find. */
  names: ReadonlySet<string>;
  onFrame: (names: string[]) => void;
}

/** A warning has names in double quotes. A click on one frames it; elsewhere, all of them. */
function Warning({ text, names, onFrame }: Framing & { text: string }): VNode {
  const pieces = text.split(/("[^"]*")/);
  const nameIn = (piece: string): string | null =>
    piece.startsWith('"') && names.has(piece.slice(1, -1)) ? piece.slice(1, -1) : null;
  const all = pieces.flatMap((piece) => nameIn(piece) ?? []);
  return (
    <li class={all.length ? "framing" : undefined} onClick={() => all.length && onFrame(all)}>
      <Icon name="warning" />
      <p>
        {pieces.map((piece, index) => {
          const name = nameIn(piece);
          if (name === null) return piece;
          const frame = (event: Event): void => {
            event.stopPropagation();
            onFrame([name]);
          };
          return (
            <button key={index} class="mesh" title="Show it in the level" onClick={frame}>
              {name}
            </button>
          );
        })}
      </p>
    </li>
  );
}

export function Warnings({ job, ...framing }: Framing & { job: Job }): VNode | null {
  if (job.warnings.length === 0) return null;
  return (
    <section class="card warnings" aria-label="Warnings">
      <h2>{formatCount(job.warnings.length, "warning")}</h2>
      <ul>
        {job.warnings.map((text) => (
          <Warning key={text} text={text} {...framing} />
        ))}
      </ul>
    </section>
  );
}

export function MissingFiles({ job }: { job: Job }): VNode | null {
  const files = job.missing_files;
  if (files.length === 0) return null;
  return (
    <p class="notice">
      The scene names {formatCount(files.length, "file")} that did not come with it:{" "}
      {files.slice(0, LISTED_FILES).join(", ")}
      {files.length > LISTED_FILES && " and more"}.{" "}
      <a href={link("new", { from: job.id })}>Add what is missing and bake again</a>
    </p>
  );
}
