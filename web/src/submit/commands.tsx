// The commands that do what the form does, for a POSIX shell in the level's folder.
import type { VNode } from "preact";
import { useState } from "preact/hooks";

import { farmAddress } from "../api/client";
import { Code, Segments } from "../ui/controls";
import type { Upload } from "./uploads";
import type { Texts } from "./values";

interface Request {
  uploads: Pick<Upload, "path" | "role">[];
  settings: Texts;
  name: string;
}

function quote(word: string): string {
  return /^[\w@%+=:,./-]+$/.test(word) ? word : `'${word.replaceAll("'", `'\\''`)}'`;
}

function curlLines({ uploads, settings, name }: Request): string[] {
  const file = ({ path, role }: Request["uploads"][0]): string => {
    const text = /[,;"\\]|^\s|\s$/.test(path) ? `"${path.replace(/["\\]/g, "\\$&")}"` : path;
    return `-F ${quote(`${role}=@${text}${path.includes("/") ? `;filename=${text}` : ""}`)}`;
  };
  const field = ([key, text]: [string, string]): string =>
    `${/^[@<"(\s]|;/.test(text) ? "--form-string" : "-F"} ${quote(`${key}=${text}`)}`;
  return [
    'curl -H "Authorization: Bearer $BAKEFARM_TOKEN"',
    ...uploads.map(file),
    ...Object.entries(name ? { name, ...settings } : settings).map(field),
    quote(`${farmAddress()}/api/v1/jobs`),
  ];
}

function bakefarmLines({ uploads, settings, name }: Request): string[] {
  const paths = (role: string, option = ""): string[] =>
    uploads
      .filter((upload) => upload.role === role)
      .map(({ path }) => option + quote(path.replace(/^-/, "./-")));
  return [
    ["bakefarm bake", ...paths("scene")].join(" "),
    ...paths("file"),
    "-o out",
    ...["settings", "lights", "lightmap"].flatMap((role) => paths(role, `--${role} `)),
    ...(name ? [`--name ${quote(name)}`] : []),
    ...Object.entries(settings).map(([key, text]) => `--set ${quote(`${key}=${text}`)}`),
    `--server ${quote(farmAddress())}`,
  ];
}

export function Commands(request: Request): VNode {
  const [tool, setTool] = useState("bakefarm");
  const uploads = request.uploads.length
    ? request.uploads
    : [{ path: "level.glb", role: "scene" as const }];
  const lines = (tool === "curl" ? curlLines : bakefarmLines)({ ...request, uploads });
  return (
    <section class="card" aria-label="Other ways to bake">
      <header>
        <h2>From a terminal</h2>
        <Segments
          label="Program"
          choices={[
            ["bakefarm", "bakefarm"],
            ["curl", "curl"],
          ]}
          value={tool}
          onChange={setTool}
        />
      </header>
      <Code label="The command" text={lines.join(" \\\n  ")} />
      <p class="muted">
        Run it in the level's folder, with your token in <code>BAKEFARM_TOKEN</code>.
      </p>
      <p class="row links">
        <a href="bakefarm-blender.zip" download>
          The Blender add-on
        </a>
        <a href="api/v1/openapi.json">The API's description</a>
      </p>
    </section>
  );
}
