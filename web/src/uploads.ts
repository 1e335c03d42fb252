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
  /** The content of a settings file. */
  settings?: Record<string, unknown>;
}

/** The likeliest first: an archive beside a glTF file is not the scene. */
const SCENE_NAMES = [/\.(glb|gltf)$/i, /\.(fbx|obj|dae|ply)$/i, /\.(zip|tar|tgz|tar\.\w+)$/i];
const LARGEST_SETTINGS_FILE = 1 << 20;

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

/** The file's content if it is a JSON object that sets any of the farm's settings. */
async function readSettings(
  { path, file }: PickedFile,
  table: Setting[],
): Promise<Upload["settings"]> {
  if (!/\.json$/i.test(path) || file.size > LARGEST_SETTINGS_FILE) return undefined;
  const content: unknown = await new Response(file).json().catch(() => null);
  if (typeof content !== "object" || content === null) return undefined;
  // A lights file has "lights" too, but as a list.
  const known = Object.entries(content).some(([name, value]) =>
    table.some(({ key }) => key === name || (key.startsWith(`${name}.`) && !Array.isArray(value))),
  );
  return known ? (content as Record<string, unknown>) : undefined;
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
    added.push({ ...file, role: "file", settings: await readSettings(file, table) });
  }
  const paths = new Set(files.map(({ path }) => path));
  let all = [...uploads.filter(({ path }) => !paths.has(path)), ...added];
  const [scene] = SCENE_NAMES.flatMap((name) => added.filter(({ path }) => name.test(path)));
  if (scene) all = withRole(all, scene.path, "scene");
  const settings = added.find((upload) => upload.settings);
  return settings ? withRole(all, settings.path, "settings") : all;
}
