// The farm's public REST API. URLs are relative, so the dashboard works under any path prefix.

export type JobState = "queued" | "running" | "succeeded" | "failed" | "cancelled";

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
  progress: { fraction: number; message: string; eta_seconds: number | null };
  warnings: string[];
  error: { code: string; message: string } | null;
  artifacts: Artifact[];
}

export interface Setting {
  key: string;
  type: string;
  default: unknown;
  help: string;
  choices?: string[];
}

/** A refusal by the farm or, with status 0, no answer at all. */
export class ApiError extends Error {
  constructor(
    readonly status: number,
    message: string,
  ) {
    super(message);
  }
}

export function isActive(job: Job): boolean {
  return job.state === "queued" || job.state === "running";
}

async function refusal(response: Response): Promise<ApiError> {
  // A proxy in front of the farm may answer with something other than a problem document.
  const problem = (await response.json().catch(() => ({}))) as { detail?: string };
  return new ApiError(response.status, problem.detail ?? `The farm answered ${response.status}.`);
}

function jobPath(id: string): string {
  return `jobs/${encodeURIComponent(id)}`;
}

export class Api {
  constructor(
    private readonly token: string,
    private readonly onUnauthorized: () => void,
  ) {}

  async settings(signal: AbortSignal): Promise<Setting[]> {
    return (await this.json<{ settings: Setting[] }>("settings", { signal })).settings;
  }

  async jobs(signal: AbortSignal): Promise<Job[]> {
    return (await this.json<{ jobs: Job[] }>("jobs", { signal })).jobs;
  }

  submit(form: FormData): Promise<Job> {
    return this.json<Job>("jobs", { method: "POST", body: form });
  }

  async cancel(id: string): Promise<void> {
    await this.request(`${jobPath(id)}/cancel`, { method: "POST" });
  }

  async delete(id: string): Promise<void> {
    await this.request(jobPath(id), { method: "DELETE" });
  }

  async artifact(id: string, name: string, signal: AbortSignal | null = null): Promise<Blob> {
    const path = `${jobPath(id)}/artifacts/${encodeURIComponent(name)}`;
    return (await this.request(path, { signal })).blob();
  }

  async zip(id: string): Promise<Blob> {
    return (await this.request(`${jobPath(id)}/artifacts.zip`, {})).blob();
  }

  /** The job as it changes, until the stream closes. EventSource cannot send the token. */
  async *events(id: string, signal: AbortSignal): AsyncGenerator<Job> {
    const { body } = await this.request(`${jobPath(id)}/events`, { signal });
    if (!body) return;
    const reader = body.pipeThrough(new TextDecoderStream()).getReader();
    let unfinished = "";
    for (let piece = await reader.read(); !piece.done; piece = await reader.read()) {
      const lines = (unfinished + piece.value).split("\n");
      unfinished = lines.pop() ?? "";
      for (const line of lines) {
        if (line.startsWith("data:")) yield JSON.parse(line.slice("data:".length)) as Job;
      }
    }
  }

  private async json<T>(path: string, init: RequestInit): Promise<T> {
    return (await (await this.request(path, init)).json()) as T;
  }

  private async request(path: string, init: RequestInit): Promise<Response> {
    const headers = { Authorization: `Bearer ${this.token}` };
    const response = await fetch(`api/v1/${path}`, { ...init, headers }).catch(() => {
      throw new ApiError(0, "The farm does not answer.");
    });
    if (response.ok) return response;
    if (response.status === 401) this.onUnauthorized();
    throw await refusal(response);
  }
}
