// build.mjs replaces these with the names of files that it has written.
declare const FEED_URL: string;
declare const EXR_WORKER_URL: string;
declare const DRACO_URLS: { js: string; wasm: string };

declare module "*.css";
