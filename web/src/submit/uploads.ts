// The files of a job that is yet to be submitted, and the part that each plays in it.
import type { Setting, StoredFile } from "../api/types";

/** The form's part names. */
export const ROLES = ["scene", "file", "settings", "lights", "lightmap"] as const;
export type Role = (typeof ROLES)[number];

export interface PickedFile {
  /** With any folders, as the scene refers to it. */
  path: string;
  file: File;
}

export interface Upload {
  path: string;
  size: number;
  /** A file on this computer, or the hash of one that the farm has already. */
  content: File | string;
  role: Role;
  /** The content of a JSON file, and otherwise empty. */
  json: Record<string, unknown>;
}

/** The likeliest first: an archive beside a glTF file is not the scene. */
const SCENE_NAMES = [
  /\.(glb|gltf|mapgeo)$/i,
  /\.(fbx|obj|dae|ply|tmj)$/i,
  /\.(zip|tar|tgz|tar\.\w+)$/i,
];
const LARGEST_JSON_TO_READ = 64 << 20;

async function* walk(entry: FileSystemEntry, path: string): AsyncGenerator<PickedFile> {
  if (entry.isFile) {
    const source = entry as FileSystemFileEntry;
    yield { path, file: await new Promise((resolve, reject) => source.file(resolve, reject)) };
    return;
  }
  const reader = (entry as FileSystemDirectoryEntry).createReader();
  for (;;) {
    const batch = await new Promise<FileSystemEntry[]>((resolve, reject) =>
      reader.readEntries(resolve, reject),
    );
    if (batch.length === 0) return;
    for (const child of batch.filter(({ name }) => !name.startsWith("."))) {
      yield* walk(child, path ? `${path}/${child.name}` : child.name);
    }
  }
}

/** A chosen folder stands for what it holds, less what is hidden. */
export function chosenFiles(files: File[]): PickedFile[] {
  return files
    .filter((file) => !file.webkitRelativePath.includes("/."))
    .map((file) => ({ path: file.webkitRelativePath.replace(/^.*?\//, "") || file.name, file }));
}

export function storedUpload({ name, size, sha256, role }: StoredFile): Upload {
  return { path: name, size, content: sha256, role: role === "sky" ? "file" : role, json: {} };
}

/** A folder that is dropped alone stands for what it holds. */
export async function droppedFiles(drop: DataTransfer): Promise<PickedFile[]> {
  const entries = [...drop.items].flatMap((item) => item.webkitGetAsEntry() ?? []);
  if (!entries.some((entry) => entry.isDirectory)) return chosenFiles([...drop.files]);
  const files: PickedFile[] = [];
  for (const entry of entries) {
    for await (const file of walk(entry, entries.length > 1 ? entry.name : "")) files.push(file);
  }
  return files;
}

async function readJson({ path, file }: PickedFile): Promise<Upload["json"]> {
  if (!/\.json$/i.test(path) || file.size > LARGEST_JSON_TO_READ) return {};
  // The farm is the one to say what is wrong with a file.
  const content: unknown = await new Response(file).json().catch(() => null);
  return Object(content) as Upload["json"];
}

function holdsFlatScene({ json }: Upload): boolean {
  return ["bounds", "occluders", "layers"].some((key) => key in json);
}

function holdsLights(upload: Upload): boolean {
  return Array.isArray(upload.json.lights) && !holdsFlatScene(upload);
}

function holdsSettings(upload: Upload, table: Setting[]): boolean {
  const isKnown = (name: string): boolean =>
    table.some(({ key }) => key === name || key.startsWith(`${name}.`));
  return !holdsLights(upload) && !holdsFlatScene(upload) && Object.keys(upload.json).some(isKnown);
}

/** Gives one upload a role. A job has one scene, one settings file and one lights file. */
export function withRole(uploads: Upload[], path: string, role: Role): Upload[] {
  const single = role !== "file" && role !== "lightmap";
  return uploads.map((upload) => {
    if (upload.path === path) return { ...upload, role };
    return single && upload.role === role ? { ...upload, role: "file" } : upload;
  });
}

function likeliestScene(uploads: Upload[]): Upload | undefined {
  const named = SCENE_NAMES.flatMap((name) => uploads.filter(({ path }) => name.test(path)));
  return named[0] ?? uploads.find(holdsFlatScene);
}

/** Adds files, which replace any of the same path, and guesses their roles. */
export async function withFiles(
  uploads: Upload[],
  files: PickedFile[],
  table: Setting[],
): Promise<Upload[]> {
  const roles = new Map(uploads.map(({ path, role }) => [path, role]));
  const added: Upload[] = [];
  for (const picked of files) {
    const { path, file } = picked;
    const role = roles.get(path) ?? "file";
    added.push({ path, size: file.size, content: file, role, json: await readJson(picked) });
  }
  const paths = new Set(files.map(({ path }) => path));
  let all = [...uploads.filter(({ path }) => !paths.has(path)), ...added];
  const unknown = added.filter(({ path }) => !roles.has(path));
  // A later model is another scene, but a later archive more likely holds textures.
  const scenes = all.filter(({ role }) => role === "scene");
  const guesses: [Role, Upload | undefined][] = [
    ["scene", likeliestScene([...unknown, ...scenes])],
    ["settings", unknown.find((upload) => holdsSettings(upload, table))],
    ["lights", unknown.find(holdsLights)],
  ];
  for (const [role, upload] of guesses) {
    if (upload) all = withRole(all, upload.path, role);
  }
  return all;
}
