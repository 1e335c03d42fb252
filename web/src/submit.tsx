import type { VNode } from "preact";
import { useEffect, useState } from "preact/hooks";

import { useAction } from "./action";
import type { Api, Job, Setting } from "./api";
import { formatSize } from "./format";
import { useSettings } from "./live";
import {
  chosenFiles,
  droppedFiles,
  type PickedFile,
  type Role,
  ROLES,
  type Upload,
  withFiles,
  withRole,
} from "./uploads";

/** The settings that the form offers, with their headings. */
const OFFERED = new Map([
  ["outputs", "Outputs"],
  ["quality", "Quality"],
]);

/** Takes files that are dropped anywhere on the page, so that a near miss does not open them. */
function DropZone({ onFiles }: { onFiles: (files: Promise<PickedFile[]>) => void }): VNode {
  const [dragging, setDragging] = useState(false);
  useEffect(() => {
    const handle = (event: DragEvent): void => {
      if (!event.dataTransfer?.types.includes("Files")) return;
      event.preventDefault();
      setDragging(event.type === "dragover");
      if (event.type === "drop") onFiles(droppedFiles(event.dataTransfer));
    };
    const types = ["dragover", "dragleave", "drop"] as const;
    types.forEach((type) => addEventListener(type, handle));
    return () => types.forEach((type) => removeEventListener(type, handle));
  }, [onFiles]);
  return (
    <label class={dragging ? "drop dragging" : "drop"}>
      <strong>Drop a scene with its files</strong>
      <span>
        or <u>choose them</u>: glTF, FBX, OBJ or a zip
      </span>
      <input
        type="file"
        multiple
        onChange={({ currentTarget }) => {
          onFiles(Promise.resolve(chosenFiles(currentTarget.files)));
          currentTarget.value = "";
        }}
      />
    </label>
  );
}

function UploadList(props: { uploads: Upload[]; onChange: (uploads: Upload[]) => void }): VNode {
  const { uploads, onChange } = props;
  return (
    <ul class="uploads">
      {uploads.map(({ path, file, role }) => (
        <li key={path}>
          <span class="name" title={path}>
            {path}
          </span>
          <span class="muted">{formatSize(file.size)}</span>
          <select
            aria-label={`Use of ${path}`}
            value={role}
            onChange={(event) =>
              onChange(withRole(uploads, path, event.currentTarget.value as Role))
            }
          >
            {ROLES.map((name) => (
              <option key={name}>{name}</option>
            ))}
          </select>
          <button
            type="button"
            class="plain"
            aria-label={`Remove ${path}`}
            onClick={() => onChange(uploads.filter((upload) => upload.path !== path))}
          >
            ×
          </button>
        </li>
      ))}
    </ul>
  );
}

function Choices(props: {
  setting: Setting;
  value: unknown;
  onChange: (value: string) => void;
}): VNode {
  const { key, type, help, choices = [] } = props.setting;
  const many = type === "choices";
  const chosen = String(props.value).split(",");
  const toggled = (choice: string): string =>
    choices.filter((other) => chosen.includes(other) !== (other === choice)).join(",");
  return (
    <fieldset>
      <legend>
        {OFFERED.get(key)} <span class="muted">{help}</span>
      </legend>
      {choices.map((choice) => (
        <label key={choice} class="choice">
          <input
            type={many ? "checkbox" : "radio"}
            name={key}
            checked={chosen.includes(choice)}
            onChange={() => props.onChange(many ? toggled(choice) : choice)}
          />
          {choice}
        </label>
      ))}
    </fieldset>
  );
}

export function Submit({ api, onSubmitted }: { api: Api; onSubmitted: (job: Job) => void }): VNode {
  const table = useSettings(api);
  const [uploads, setUploads] = useState<Upload[]>([]);
  // Only what the user has changed is sent, and it overrides the settings file.
  const [changed, setChanged] = useState<Record<string, string>>({});
  const { busy, failure, run } = useAction();
  const fromFile = uploads.find(({ role }) => role === "settings")?.json;
  const hasScene = uploads.some(({ role }) => role === "scene");

  const add = (files: Promise<PickedFile[]>): void =>
    run(async () => setUploads(await withFiles(uploads, await files, table)));

  const submit = async (): Promise<void> => {
    const form = new FormData();
    for (const { role, file, path } of uploads) form.append(role, file, path);
    for (const [key, value] of Object.entries(changed)) form.append(key, value);
    onSubmitted(await api.submit(form));
    setUploads([]);
  };

  return (
    <form
      class="card submit"
      onSubmit={(event) => {
        event.preventDefault();
        run(submit);
      }}
    >
      <h2>New bake</h2>
      <DropZone onFiles={add} />
      {uploads.length > 0 && <UploadList uploads={uploads} onChange={setUploads} />}
      {uploads.length > 0 && !hasScene && <p class="muted">Add a scene, or mark a file as one.</p>}
      {table
        .filter(({ key }) => OFFERED.has(key))
        .map((setting) => (
          <Choices
            key={setting.key}
            setting={setting}
            value={changed[setting.key] ?? fromFile?.[setting.key] ?? setting.default}
            onChange={(value) => setChanged({ ...changed, [setting.key]: value })}
          />
        ))}
      {failure}
      <button class="primary" disabled={busy || !hasScene || changed.outputs === ""}>
        {busy ? "Sending…" : "Bake"}
      </button>
    </form>
  );
}
