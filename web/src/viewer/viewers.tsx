// The 3D view of a job, and of a file.
import type { VNode } from "preact";
import { useEffect, useMemo, useState } from "preact/hooks";
import { Vector3 } from "three";

import { type Api, jobPath } from "../api/client";
import { useConnection, useLoad } from "../api/hooks";
import { isActive, type Job, type Manifest } from "../api/types";
import { loadBaked } from "./baked";
import { fileField, type Grounds, jobFields } from "./fields/sources";
import type { Lighting } from "./object_panel";
import { type Fetch, loadPreview, loadSketch } from "./preview";
import { roughLight } from "./rough_light";
import type { Exposure } from "./shading";
import { loadShadow } from "./test_object";
import { type Content, Viewer } from "./viewer";

function lightingOf(fetch: Fetch, manifest: Manifest, grounds: Grounds): Lighting {
  return {
    fields: jobFields(fetch, manifest, grounds),
    shadows: (manifest.shadowmap?.lights ?? []).map((light) => ({
      light,
      load: () => loadShadow(fetch, light),
    })),
    exposure: manifest.exposure ?? 1,
  };
}

/** The preview as soon as there is one, and the results once the job has succeeded. */
async function loadJob(
  api: Api,
  job: Job,
  exposure: Exposure,
  signal: AbortSignal,
): Promise<Partial<Content>> {
  const previews: Fetch = (name) => api.blob(jobPath(job.id, "previews", name), signal);
  const artifacts: Fetch = (name) => api.blob(jobPath(job.id, "artifacts", name), signal);
  const [preview, manifest] = await Promise.all([
    hasPreview(job) ? loadPreview(previews) : undefined,
    job.state === "succeeded"
      ? api.get<Manifest>(jobPath(job.id, "artifacts", "manifest.json"), signal)
      : undefined,
  ]);
  const grounds: Grounds = async () => {
    if (!preview || !hasPreview(job, "ground.bin")) return undefined;
    const heights = new Float32Array(await (await previews("ground.bin")).arrayBuffer());
    return Array.from(heights, (height) => height + preview.view.origin[1]);
  };
  const lighting = manifest && lightingOf(artifacts, manifest, grounds);
  if (manifest?.lightmap?.scene) {
    const rough =
      preview?.light ?? roughLight(new Float32Array(), new Vector3(), 0, manifest.exposure ?? 1);
    return {
      preview,
      lighting,
      level: await loadBaked(artifacts, manifest, { ...rough, exposure }),
    };
  }
  const level = preview && (await loadSketch(previews, preview, exposure));
  const note = level && (lighting ? "Rough light: this job has no lightmap" : "First look");
  return { preview, lighting, level, note, firstField: lighting?.fields[0]?.key };
}

function hasPreview(job: Job, wanted = "view.json"): boolean {
  return job.previews.some(({ name }) => name === wanted);
}

export function JobViewer(props: {
  job: Job;
  query: URLSearchParams;
  framed: string[] | null;
  onNames: (names: Set<string>) => void;
}): VNode {
  const { job, query, framed, onNames } = props;
  const { api } = useConnection();
  const [exposure] = useState({ value: 1 });
  const { value, loading, error } = useLoad(
    (signal) => loadJob(api, job, exposure, signal),
    [hasPreview(job), job.state === "succeeded"],
  );
  useEffect(() => onNames(new Set(value?.level?.places.keys())), [value]);
  const note = value?.note && isActive(job) ? `${value.note}: still baking` : value?.note;
  return <Viewer content={{ ...value, note, exposure, loading, error }} {...{ query, framed }} />;
}

export function FileViewer({ file, query }: { file: File; query: URLSearchParams }): VNode {
  const content = useMemo((): Content => {
    const field = fileField(file);
    const lighting = { fields: [field], shadows: [], exposure: 1 };
    return { exposure: { value: 1 }, lighting, firstField: field.key, loading: false };
  }, [file]);
  return <Viewer content={content} query={query} />;
}
