// A job's images: pan, zoom, exposure, the value under the pointer, and a wipe to another job's.
import type { VNode } from "preact";
import { useLayoutEffect, useRef, useState } from "preact/hooks";

import { jobPath } from "../api/client";
import { type Loaded, useConnection, useGet, useLoad } from "../api/hooks";
import type { Job, JobPage, Manifest } from "../api/types";
import { setQuery } from "../route";
import { Failure } from "../ui/action";
import { Busy, ExposureSlider, IconButton, Segments, Select } from "../ui/controls";
import { formatNumber, formatTime } from "../ui/format";
import type { Point } from "../ui/gestures";
import { Easel } from "./easel";
import { decodeExr, decodePng, type Picture, pixelAt } from "./picture";

const CHANNELS = ["RGB", "R", "G", "B", "A"].map((name, i) => [String(i - 1), name] as const);

function usePicture(id: string | null, name: string): Loaded<Picture> {
  const { api } = useConnection();
  const load = async (job: string, signal: AbortSignal): Promise<Picture> => {
    const file = await api.blob(jobPath(job, "artifacts", name), signal);
    return name.endsWith(".exr") ? decodeExr(file) : decodePng(file);
  };
  return useLoad((signal) => (id ? load(id, signal) : undefined), [id, name]);
}

/** The main result: the shortest name of the light's own EXRs, if there are any. */
function firstOf(names: string[]): string {
  const rank = (name: string): number =>
    name.length + (/^(lightmap|gi2d)/.test(name) ? 0 : 1000) + (name.endsWith(".exr") ? 0 : 100);
  return [...names].sort((a, b) => rank(a) - rank(b))[0] ?? "";
}

function Readout({ pictures, at }: { pictures: Picture[]; at: Point | null }): VNode {
  const [first] = pictures;
  if (!first || !at || Math.min(at.x, at.y) < 0 || Math.max(at.x, at.y) >= 1) {
    return <p class="readout muted">{first && `${first.width} × ${first.height}`}</p>;
  }
  const texel = ({ width, height }: Picture): [number, number] => [
    Math.floor(at.x * width),
    Math.floor(at.y * height),
  ];
  const values = pictures.map((picture) =>
    pixelAt(picture, ...texel(picture))
      .map((value) => formatNumber(value, 4))
      .join("  "),
  );
  return (
    <p class="readout">
      <span class="muted">{texel(first).join(", ")}</span> <data>{values.join("  |  ")}</data>
    </p>
  );
}

export function ImageViewer({ job, query }: { job: Job; query: URLSearchParams }): VNode {
  const names = job.artifacts.map(({ name }) => name).filter((name) => /\.(exr|png)$/.test(name));
  const name = names.find((offered) => offered === query.get("image")) ?? firstOf(names);
  const otherId = query.get("compare");
  const manifest = useGet<Manifest>(jobPath(job.id, "artifacts", "manifest.json")).value;
  const others = (useGet<JobPage>("jobs?state=succeeded").value?.jobs ?? []).filter(
    ({ id, artifacts }) =>
      id !== job.id && (id === otherId || artifacts.some((artifact) => artifact.name === name)),
  );
  const [shown, compared] = [usePicture(job.id, name), usePicture(otherId, name)];
  const [picture, other] = [shown.value, compared.value];
  const [stops, setStops] = useState(0);
  const [wipe, setWipe] = useState(0.5);
  const [channel, setChannel] = useState("-1");
  const [pointed, setPointed] = useState<Point | null>(null);
  const canvas = useRef<HTMLCanvasElement>(null);
  const easel = useRef<Easel | null>(null);
  useLayoutEffect(() => {
    easel.current = canvas.current && new Easel(canvas.current, setPointed);
    return () => easel.current?.dispose();
  }, []);
  useLayoutEffect(() => {
    if (!picture || !manifest) return;
    const exposure = manifest.exposure ?? 1;
    const only = picture.channels === 4 ? Number(channel) : -1;
    easel.current?.show({ picture, other, wipe, exposure, stops, channel: only });
  }, [picture, other, manifest, wipe, stops, channel]);

  const error = shown.error ?? compared.error;
  const otherName = others.find(({ id }) => id === otherId)?.name ?? `Job ${otherId ?? ""}`;
  const otherChoices = new Map([["", "Compare with…"]]);
  if (otherId) otherChoices.set("", "Stop comparing").set(otherId, otherName);
  for (const it of others) otherChoices.set(it.id, `${it.name}, ${formatTime(it.created_at)}`);
  return (
    <div class="viewer">
      <div class="toolbar">
        <Select
          label="Image"
          choices={names.map((offered) => [offered, offered])}
          value={name}
          onChange={(image) => setQuery({ image })}
        />
        {picture?.channels === 4 && (
          <Segments label="Channel" choices={CHANNELS} value={channel} onChange={setChannel} />
        )}
        {otherChoices.size > 1 && (
          <Select
            label="Compare with"
            choices={[...otherChoices]}
            value={otherId ?? ""}
            onChange={(compare) => setQuery({ compare })}
          />
        )}
      </div>
      <div class="screen" aria-busy={shown.loading || compared.loading || !manifest}>
        <canvas
          ref={canvas}
          tabIndex={0}
          role="img"
          aria-label={`${name}. The arrow keys pan, and plus and minus zoom.`}
        />
        {other && (
          <div class="wipe" style={{ "--at": wipe }}>
            <p class="tag clipped">This job</p>
            <p class="tag clipped">{otherName}</p>
            <input
              type="range"
              aria-label="Wipe"
              max={1}
              step={0.005}
              value={wipe}
              onInput={(event) => setWipe(event.currentTarget.valueAsNumber)}
            />
          </div>
        )}
        {(shown.loading || compared.loading) && <Busy>Loading {name}…</Busy>}
        {error && <Failure message={error.message} />}
      </div>
      <div class="toolbar">
        <ExposureSlider stops={stops} onChange={setStops} />
        <div class="row">
          <Readout pictures={[picture ?? [], other ?? []].flat()} at={pointed} />
          <IconButton icon="home" label="Fit the image" onClick={() => easel.current?.fit()} />
        </div>
      </div>
    </div>
  );
}
