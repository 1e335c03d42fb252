// Shows a .probe or .dat file from the user's disk. It is not sent anywhere.
import type { VNode } from "preact";

import { useTitle } from "./route";
import { DropZone } from "./submit/files";
import { FileButton } from "./ui/controls";
import { formatSize } from "./ui/format";
import { lazy } from "./ui/lazy";

const FileViewer = lazy(async () => (await import("./viewer/viewers")).FileViewer);

export function isOpenable(file: File): boolean {
  return /\.(probe|dat)$/i.test(file.name);
}

export function OpenPage(props: {
  file: File | null;
  query: URLSearchParams;
  onFile: (file: File) => void;
}): VNode {
  const { file, query } = props;
  const take = ([first]: File[]): void => first && props.onFile(first);
  useTitle(file?.name ?? "Open a file");
  return (
    <>
      <header class="heading">
        <div>
          <h1>{file?.name ?? "Open a file"}</h1>
          <p class="muted">
            {file ? `${formatSize(file.size)}. ` : "See the light in a bake from anywhere. "}
            The file stays on this computer.
          </p>
        </div>
        {file && <FileButton onFiles={take}>Open another</FileButton>}
      </header>
      {file ? (
        <section class="card flush">
          <FileViewer key={file} file={file} query={query} />
        </section>
      ) : (
        <DropZone
          title="Drop a .probe or .dat file"
          hint="Godot's light probes, or a League light grid"
        >
          <FileButton onFiles={take}>Choose a file</FileButton>
        </DropZone>
      )}
    </>
  );
}
