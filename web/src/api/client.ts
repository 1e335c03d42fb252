// The farm's public REST API. URLs are relative, so the dashboard works under any path prefix.
import type { Job } from "./types";

const ROOT = "api/v1/";
const NO_ANSWER = "The farm does not answer.";

/** A refusal by the farm or, with status 0, no answer at all. */
export class ApiError extends Error {
  constructor(
    readonly status: number,
    message: string,
  ) {
    super(message);
  }
}

export function jobPath(id: string, ...rest: string[]): string {
  return ["jobs", id, ...rest].map(encodeURIComponent).join("/");
}

export function farmAddress(): string {
  return new URL(".", location.href).href.slice(0, -1);
}

export class Api {
  constructor(
    private readonly token: string,
    private readonly onUnauthorized: () => void,
  ) {}

  async get<T>(path: string, signal?: AbortSignal): Promise<T> {
    return (await (await this.request(path, { signal })).json()) as T;
  }

  async blob(path: string, signal?: AbortSignal): Promise<Blob> {
    return (await this.request(path, { signal })).blob();
  }

  async post<T>(path: string, body?: object): Promise<T> {
    const response = await this.request(path, { method: "POST", body: JSON.stringify(body) });
    return (await response.json()) as T;
  }

  async delete(path: string): Promise<void> {
    await this.request(path, { method: "DELETE" });
  }

  /** `onProgress` gets the share that is sent, which fetch cannot tell. */
  submit(form: FormData, onProgress: (share: number) => void, signal: AbortSignal): Promise<Job> {
    return new Promise((resolve, reject) => {
      const request = new XMLHttpRequest();
      request.open("POST", `${ROOT}jobs`);
      request.setRequestHeader("Authorization", `Bearer ${this.token}`);
      request.responseType = "json";
      request.upload.onprogress = ({ loaded, total }) => onProgress(loaded / total);
      request.onabort = () => reject(new Error("The upload was stopped."));
      request.onerror = () =>
        reject(new ApiError(0, `${NO_ANSWER} Or a file has changed since it was chosen.`));
      request.onload = () =>
        request.status < 300
          ? resolve(request.response as Job)
          : reject(this.refusal(request.status, request.response));
      signal.onabort = () => request.abort();
      request.send(form);
    });
  }

  async request(path: string, init: RequestInit): Promise<Response> {
    const headers = { Authorization: `Bearer ${this.token}` };
    const response = await fetch(ROOT + path, { ...init, headers }).catch(() => {
      throw new ApiError(0, NO_ANSWER);
    });
    if (response.ok) return response;
    // A proxy in front of the farm may answer with something other than a problem document.
    throw this.refusal(response.status, await response.json().catch(() => null));
  }

  private refusal(status: number, problem: unknown): ApiError {
    if (status === 401) this.onUnauthorized();
    const detail = (problem as { detail?: string } | null)?.detail;
    return new ApiError(status, detail ?? `The farm answered ${status}.`);
  }
}
