// The files of a job that is yet to be submitted, and the part that each plays in it.
import type { Setting } from "./api";

/** The form's part names. */
export const ROLES = ["scene", "file", "settings", "lights", "lightmap"] as const;
export type Role = (typeof ROLES)[number];

export interface PickedFile {
  /** With any folders, as the scene refers to it. */
  path: string;
  file: File;
}

export interface Upload extends PickedFile {
  role: Role;
  /** The content of a JSON file, and otherwise empty. */
  json: Record<string, unknown>;
}

/** The likeliest first: an archive beside a glTF file is not the scene. */
const SCENE_NAMES = [/\.(glb|gltf)$/i, /\.(fbx|obj|dae|ply)$/i, /\.(zip|tar|tgz|tar\.\w+)$/i];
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

export function chosenFiles(files: FileList | null): PickedFile[] {
  return [...(files ?? [])].map((file) => ({ path: file.name, file }));
}

/** A folder that is dropped alone stands for what it holds. */
export async function droppedFiles(drop: DataTransfer): Promise<PickedFile[]> {
  const entries = [...drop.items].flatMap((item) => item.webkitGetAsEntry() ?? []);
  if (!entries.some((entry) => entry.isDirectory)) return chosenFiles(drop.files);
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

function holdsLights({ json }: Upload): boolean {
  return Array.isArray(json.lights);
}

function holdsSettings(upload: Upload, table: Setting[]): boolean {
  const isKnown = (name: string): boolean =>
    table.some(({ key }) => key === name || key.startsWith(`${name}.`));
  return !holdsLights(upload) && Object.keys(upload.json).some(isKnown);
}

/** Gives one upload a role. A job has one scene, one settings file and one lights file. */
export function withRole(uploads: Upload[], path: string, role: Role): Upload[] {
  const single = role !== "file" && role !== "lightmap";
  return uploads.map((upload) => {
    if (upload.path === path) return { ...upload, role };
    return single && upload.role === role ? { ...upload, role: "file" } : upload;
  });
}

/** Adds files, which replace any of the same path, and guesses their roles. */
export async function withFiles(
  uploads: Upload[],
  files: PickedFile[],
  table: Setting[],
): Promise<Upload[]> {
  const added: Upload[] = [];
  for (const file of files) {
    added.push({ ...file, role: "file", json: await readJson(file) });
  }
  const paths = new Set(files.map(({ path }) => path));
  let all = [...uploads.filter(({ path }) => !paths.has(path)), ...added];
  const guesses: [Role, Upload | undefined][] = [
    ["scene", SCENE_NAMES.flatMap((name) => added.filter(({ path }) => name.test(path)))[0]],
    ["settings", added.find((upload) => holdsSettings(upload, table))],
    ["lights", added.find(holdsLights)],
  ];
  for (const [role, upload] of guesses) {
    if (upload) all = withRole(all, upload.path, role);
  }
  return all;
}
