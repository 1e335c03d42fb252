import type { VNode } from "preact";

/** Strokes on a square of 20. */
const PATHS = {
  again: "M4 10a6 6 0 1 0 2-4.5M5.5 2.5v3.5H9",
  check: "m4.5 10.5 3.5 3.5 7.5-8",
  close: "m5.5 5.5 9 9m0-9-9 9",
  copy: "M7.5 7.5h9v9h-9zM12.5 4.5v-1h-9v9h1",
  cube: "m10 2.5 6.5 3.5v8L10 17.5 3.5 14V6zM3.5 6l6.5 3.5L16.5 6M10 9.5v8",
  download: "M10 3v9.5m-4-4 4 4 4-4M4 16.5h12",
  expand: "M3.5 7.5v-4h4m5 0h4v4m0 5v4h-4m-5 0h-4v-4",
  home: "M3.5 9.5 10 3.5l6.5 6v7H12V12H8v4.5H3.5z",
  leave: "M8 3.5H4v13h4M8.5 10h8m-3-3.5L17 10l-3.5 3.5",
  pause: "M7 4.5v11m6-11v11",
  play: "m6.5 4 9 6-9 6z",
  plus: "M10 4.5v11M4.5 10h11",
  search: "M14 9A5 5 0 1 1 4 9a5 5 0 0 1 10 0m-1.3 3.7 4 4",
  theme: "M16.5 11.5a6.7 6.7 0 1 1-8-8 5.7 5.7 0 0 0 8 8",
  trash: "M3.5 5.5h13M8 5.5v-2h4v2m-7 0 .8 11h8.4l.8-11M8.5 9v4m3-4v4",
  upload: "M10 13V3.5m-4 4 4-4 4 4M3.5 12.5v4h13v-4",
  warning: "M10 3 2.5 16.5h15zM10 8.5v3.2m0 2.3v.1",
  worker: "M3.5 4h13v5h-13zM3.5 11h13v5h-13zM6.5 6.5h.1m-.1 7h.1",
};

export type IconName = keyof typeof PATHS;

export function Icon({ name }: { name: IconName }): VNode {
  return (
    <svg class="icon" viewBox="0 0 20 20" aria-hidden="true">
      <path d={PATHS[name]} />
    </svg>
  );
}
