const SIZE_UNITS = ["B", "kB", "MB", "GB", "TB"];
const TIME = new Intl.DateTimeFormat(undefined, { dateStyle: "medium", timeStyle: "short" });

/** To that many significant digits, with no zeros after the last. */
export function formatNumber(value: number, digits = 3): string {
  return String(Number(value.toPrecision(digits)));
}

export function formatCount(count: number, noun: string): string {
  return `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;
}

export function formatSize(bytes: number): string {
  let power = 0;
  while (bytes >= 999.5 * 1000 ** power && power < SIZE_UNITS.length - 1) power++;
  return `${formatNumber(bytes / 1000 ** power)} ${SIZE_UNITS[power] ?? ""}`;
}

export function formatDuration(seconds: number): string {
  if (seconds < 0.9995) return `${Math.round(seconds * 1000)} ms`;
  if (seconds < 9.95) return `${seconds.toFixed(1)} s`;
  const whole = Math.round(seconds);
  if (whole < 60) return `${whole} s`;
  if (whole < 3600) return `${Math.floor(whole / 60)} min ${whole % 60} s`;
  return `${Math.floor(whole / 3600)} h ${Math.floor((whole % 3600) / 60)} min`;
}

export function formatTime(time: string): string {
  return TIME.format(new Date(time));
}

/** "set_aside" becomes "Set aside". */
export function formatWord(word: string): string {
  return word.charAt(0).toUpperCase() + word.slice(1).replaceAll("_", " ");
}
