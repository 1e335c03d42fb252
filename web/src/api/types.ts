// What the farm's public API and a job's manifest hold.

export type JobState = "queued" | "running" | "succeeded" | "failed" | "cancelled";
export type Triple = [number, number, number];

export interface Artifact {
  name: string;
  size: number;
  sha256: string;
}

export interface Job {
  id: string;
  name: string;
  state: JobState;
  created_at: string;
  submitter: string;
  labels: Record<string, string>;
  priority: number;
  paused: boolean;
  waiting: string | null;
  progress: { fraction: number; message: string; eta_seconds: number | null };
  warnings: string[];
  missing_files: string[];
  error: { code: string; message: string } | null;
  timings: { total_seconds: number; stages: { name: string; seconds: number; reused: boolean }[] };
  artifacts: Artifact[];
  previews: Artifact[];
}

export function isActive(job: Job): boolean {
  return job.state === "queued" || job.state === "running";
}

export interface JobPage {
  jobs: Job[];
  next: string | null;
}

export type Settings = Record<string, unknown>;

export interface Setting {
  key: string;
  type: string;
  default: unknown;
  target_defaults?: Record<string, unknown>;
  help: string;
  choices?: string[];
}

export interface StoredFile extends Artifact {
  role: "scene" | "file" | "sky" | "lights" | "lightmap";
}

export interface Stage {
  name: string;
  activity: string;
  state: "waiting" | "open" | "done";
  needs: string[];
  chunks: number;
  chunks_done: number;
  /** A letter for each chunk. */
  states: string;
  workers: (number | null)[];
}

export interface Stages {
  workers: { id: string; name: string }[];
  stages: Stage[];
}

export interface FarmWorker {
  id: string;
  name: string;
  state: "idle" | "busy" | "draining" | "drained" | "set_aside" | "lost";
  reason: string | null;
  threads: number;
  memory: number;
  speed: number | null;
  chunks_done: number;
  chunks_failed: number;
  chunk: { job: string; job_name: string; stage: string; chunk: number } | null;
}

export interface FarmLoad {
  jobs_queued: number;
  jobs_running: number;
  chunks_done_total: number;
  workers: number;
  workers_busy: number;
  disk_full: boolean;
  history: { time: number; chunks_queued: number; chunks_per_second: number }[];
}

export interface Identity {
  name: string;
  role: "viewer" | "submitter" | "admin" | "worker";
  project: string;
  operator: boolean;
}

export interface Token extends Omit<Identity, "operator"> {
  created_at: string;
}

export interface ShadowLight {
  name: string;
  projection: "orthographic" | "perspective" | "cube";
  position: Triple;
  direction: Triple;
  intensity: Triple;
  cos_inner?: number;
  cos_outer?: number;
  size: number;
  bias: number;
  faces: { matrix: number[]; exr: string }[];
}

export interface Manifest {
  exposure?: number;
  settings: { lightgrid: { sample_height: number } };
  lightmap?: {
    scene?: string;
    size: number;
    texels_per_meter: number;
    pages?: { lightmap?: { exr: string; png: string }; ao?: { png: string } }[];
  };
  probes?: { file: string; indirect_exposure?: number };
  lightgrid?: {
    file: string;
    corner: [number, number];
    ground_level?: number;
    layout: "cube" | "wiki";
  };
  volume?: { counts: Triple; first: Triple; spacing: Triple; sh?: string; points?: string };
  shadowmap?: { lights: ShadowLight[] };
  league?: { color_scale: number; sun_color: Triple; sun_direction: Triple };
}
