import type { ComponentChildren, VNode } from "preact";

import { FileButton, IconButton, Select } from "../ui/controls";
import { formatCount, formatSize, formatWord } from "../ui/format";
import { Icon } from "../ui/icons";
import { chosenFiles, type PickedFile, type Role, ROLES, type Upload, withRole } from "./uploads";

const LISTED_FILES = 200;

interface Picking {
  onFiles: (files: PickedFile[]) => void;
}

/** It only invites: the whole page takes drops. */
export function DropZone(props: {
  title: string;
  hint: string;
  children: ComponentChildren;
}): VNode {
  return (
    <div class="drop">
      <Icon name="upload" />
      <h2>{props.title}</h2>
      <p class="muted">{props.hint}</p>
      <div class="row">{props.children}</div>
    </div>
  );
}

function Pickers({ verb, onFiles }: Picking & { verb: string }): VNode {
  const take = (files: File[]): void => onFiles(chosenFiles(files));
  return (
    <>
      <FileButton picks="files" onFiles={take}>
        {verb} files
      </FileButton>
      <FileButton picks="folder" onFiles={take}>
        {verb} a folder
      </FileButton>
    </>
  );
}

export function LevelDropZone({ onFiles }: Picking): VNode {
  return (
    <DropZone
      title="Drop a level anywhere on this page"
      hint="glTF, FBX, OBJ, a League map or a 2D scene, with its textures: as files, a folder or a zip"
    >
      <Pickers verb="Choose" onFiles={onFiles} />
    </DropZone>
  );
}

export function UploadList(
  props: Picking & { uploads: Upload[]; onChange: (uploads: Upload[]) => void },
): VNode {
  const { uploads, onChange } = props;
  const sorted = [...uploads].sort((a, b) => Number(a.role === "file") - Number(b.role === "file"));
  return (
    <section class="card" aria-label="Files">
      <header>
        <h2>{formatCount(uploads.length, "file")}</h2>
        <div class="row">
          <Pickers verb="Add" onFiles={props.onFiles} />
        </div>
      </header>
      <ul class="uploads">
        {sorted.slice(0, LISTED_FILES).map(({ path, size, content, role }) => (
          <li key={path}>
            <span class="clipped" title={path}>
              {path}
            </span>
            <span class="muted">
              {typeof content === "string" ? "on the farm" : formatSize(size)}
            </span>
            <Select
              label={`Use of ${path}`}
              choices={ROLES.filter((use) => use !== "settings" || content instanceof File).map(
                (use) => [use, formatWord(use)],
              )}
              value={role}
              onChange={(use) => onChange(withRole(uploads, path, use as Role))}
            />
            <IconButton
              icon="close"
              label={`Remove ${path}`}
              onClick={() => onChange(uploads.filter((upload) => upload.path !== path))}
            />
          </li>
        ))}
        {sorted.length > LISTED_FILES && (
          <li class="muted">and {sorted.length - LISTED_FILES} more</li>
        )}
      </ul>
    </section>
  );
}
