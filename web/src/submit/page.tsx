import type { VNode } from "preact";
import { useEffect, useRef, useState } from "preact/hooks";

import { type Api, jobPath } from "../api/client";
import { useConnection, useLoad } from "../api/hooks";
import type { Job, Setting, Settings, StoredFile } from "../api/types";
import { link, useTitle } from "../route";
import { Failure, useAction } from "../ui/action";
import { Busy, Empty } from "../ui/controls";
import { formatSize } from "../ui/format";
import { Commands } from "./commands";
import { LevelDropZone, UploadList } from "./files";
import { SettingsForm } from "./settings";
import { type PickedFile, storedUpload, type Upload, withFiles } from "./uploads";
import { settingTexts, type Texts } from "./values";

/** What the form starts with. */
interface Start {
  table: Setting[];
  uploads: Upload[];
  changed: Texts;
  earlier?: Job;
}

interface Dropping {
  dropped: PickedFile[] | null;
  onTaken: () => void;
}

async function loadStart(api: Api, from: string | null, signal: AbortSignal): Promise<Start> {
  const table = (await api.get<{ settings: Setting[] }>("settings", signal)).settings;
  if (!from) return { table, uploads: [], changed: {} };
  const [earlier, { files }, { given }] = await Promise.all([
    api.get<Job>(jobPath(from), signal),
    api.get<{ files: StoredFile[] }>(jobPath(from, "files"), signal),
    api.get<{ given: Settings }>(jobPath(from, "settings"), signal),
  ]);
  return { table, uploads: files.map(storedUpload), changed: settingTexts(given, table), earlier };
}

function formOf(uploads: Upload[], fields: Texts): FormData {
  const form = new FormData();
  for (const { role, path, content } of uploads) {
    if (content instanceof File) form.append(role, content, path);
    else form.append("stored", JSON.stringify({ role, name: path, sha256: content }));
  }
  for (const [key, text] of Object.entries(fields)) if (text) form.append(key, text);
  return form;
}

/** Settings that these files plainly ask for. */
function impliedBy(files: PickedFile[]): Texts {
  const skies = files.filter(({ path }) => /\.hdr$/i.test(path));
  return {
    ...(files.some(({ path }) => /\.mapgeo$/i.test(path)) && { target: "league" }),
    ...(skies.length === 1 && skies[0] && { "sky.image": skies[0].path }),
  };
}

function Form({ start, dropped, onTaken }: Dropping & { start: Start }): VNode {
  const { api } = useConnection();
  const { table, earlier } = start;
  const [uploads, setUploads] = useState(start.uploads);
  const [changed, setChanged] = useState(start.changed);
  const [name, setName] = useState(() => {
    const sceneName = start.uploads
      .find(({ role }) => role === "scene")
      ?.path.split("/")
      .pop();
    return earlier && earlier.name !== sceneName ? earlier.name : "";
  });
  const [sent, setSent] = useState<number | null>(null);
  const stop = useRef(new AbortController());
  const { busy, failure, run } = useAction();
  const settingsIn = (all: Upload[]): Texts =>
    settingTexts(all.find(({ role }) => role === "settings")?.json ?? {}, table);
  const scene = uploads.find(({ role }) => role === "scene");
  const bytes = uploads.reduce((sum, up) => sum + (up.content instanceof File ? up.size : 0), 0);

  const add = (files: PickedFile[]): void =>
    run(async () => {
      const all = await withFiles(uploads, files, table);
      const implied = Object.entries(impliedBy(files)).filter(([key]) => !settingsIn(all)[key]);
      setUploads(all);
      setChanged((last) => ({ ...Object.fromEntries(implied), ...last }));
    });
  useEffect(() => {
    if (!dropped) return;
    add(dropped);
    onTaken();
  }, [dropped]);

  const change = (key: string, text: string): void => {
    const next = { ...changed, [key]: text };
    if (!text) delete next[key];
    setChanged(next);
  };

  const submit = async (): Promise<void> => {
    stop.current = new AbortController();
    setSent(0);
    const form = formOf(uploads, { ...changed, name });
    const job = await api.submit(form, setSent, stop.current.signal).finally(() => setSent(null));
    location.assign(link(`jobs/${job.id}`));
  };

  return (
    <form
      class="columns submit"
      onSubmit={(event) => {
        event.preventDefault();
        run(submit);
      }}
    >
      <div>
        {uploads.length ? (
          <UploadList uploads={uploads} onChange={setUploads} onFiles={add} />
        ) : (
          <LevelDropZone onFiles={add} />
        )}
        <SettingsForm
          table={table}
          changed={changed}
          fromFile={settingsIn(uploads)}
          onChange={change}
        />
      </div>
      <div>
        <section class="card send" aria-label="Send">
          <label class="field">
            Name
            <input
              type="text"
              placeholder={scene?.path ?? "The scene's file name"}
              value={name}
              onInput={(event) => setName(event.currentTarget.value)}
            />
          </label>
          {failure}
          {sent === null ? (
            <>
              <button class="primary" disabled={busy || !scene}>
                Bake
              </button>
              <p class="muted">
                {!scene && (uploads.length ? "Mark one file as the scene." : "Add a level first.")}
                {scene && (bytes ? `${formatSize(bytes)} to send.` : "Nothing needs sending.")}
              </p>
            </>
          ) : (
            <>
              <div class="progress">
                <span>Sending {formatSize(bytes)}</span>
                <span class="muted">{Math.floor(100 * sent)} %</span>
                <progress aria-label="Upload" value={sent} />
              </div>
              <button type="button" onClick={() => stop.current.abort()}>
                Stop
              </button>
            </>
          )}
        </section>
        <Commands uploads={uploads} settings={changed} name={name} />
      </div>
    </form>
  );
}

export function SubmitPage({ from, ...dropping }: Dropping & { from: string | null }): VNode {
  const { api, identity } = useConnection();
  const { value: start, error } = useLoad((signal) => loadStart(api, from, signal), []);
  const title = from ? "Bake again" : "New bake";
  useTitle(title);
  if (identity?.role === "viewer") {
    return (
      <Empty icon="warning" title="This token can only look">
        Ask the farm's admin for a submitter's token.
      </Empty>
    );
  }
  return (
    <>
      <header class="heading">
        <div>
          <h1>{title}</h1>
          {start?.earlier && (
            <p class="muted">
              With the files and settings of{" "}
              <a href={link(`jobs/${start.earlier.id}`)}>{start.earlier.name}</a>. Drop a file to
              replace the one of its name.
            </p>
          )}
        </div>
      </header>
      {error && <Failure message={error.message} />}
      {start ? <Form start={start} {...dropping} /> : !error && <Busy>Loading…</Busy>}
    </>
  );
}
