const SIZE_UNITS = ["B", "kB", "MB", "GB", "TB"];

export function formatSize(bytes: number): string {
  let power = 0;
  while (bytes >= 999.5 * 1000 ** power && power < SIZE_UNITS.length - 1) power++;
  return `${Number((bytes / 1000 ** power).toPrecision(3))} ${SIZE_UNITS[power] ?? ""}`;
}

export function formatDuration(seconds: number): string {
  const whole = Math.ceil(seconds);
  if (whole < 60) return `${whole} s`;
  if (whole < 3600) return `${Math.floor(whole / 60)} min ${whole % 60} s`;
  return `${Math.floor(whole / 3600)} h ${Math.floor((whole % 3600) / 60)} min`;
}

export function formatTime(time: string): string {
  return new Date(time).toLocaleString(undefined, { dateStyle: "medium", timeStyle: "short" });
}
