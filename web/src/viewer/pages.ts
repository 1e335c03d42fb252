// A job's pages as textures.
import { DataTexture, DataUtils, HalfFloatType, LinearFilter, RGBAFormat, Texture } from "three";

import type { Manifest } from "../api/types";
import { decodeBitmap, decodeExr } from "../images/picture";
import type { Page } from "./level_material";
import type { Fetch } from "./preview";

const LARGEST_HALF = 65504;

/** With no mipmaps, which would mix charts. */
function filtered(texture: Texture): Texture {
  texture.minFilter = texture.magFilter = LinearFilter;
  texture.generateMipmaps = false;
  texture.needsUpdate = true;
  return texture;
}

async function pngTexture(file: Promise<Blob>): Promise<Texture> {
  return filtered(new Texture(await decodeBitmap(await file)));
}

async function exrPage(file: Promise<Blob>, exposure: number): Promise<Omit<Page, "league">> {
  const { width, height, data } = await decodeExr(await file);
  // Floats hold light that halves cannot, until it is exposed; and not every GPU filters them.
  const isHalf = data instanceof Uint16Array;
  const halves = isHalf
    ? data
    : new Uint16Array(data.length).map((_, i) =>
        DataUtils.toHalfFloat(Math.min((data[i] ?? 0) * exposure, LARGEST_HALF)),
      );
  const light = filtered(new DataTexture(halves, width, height, RGBAFormat, HalfFloatType));
  return { light, unit: isHalf ? 1 : 1 / exposure };
}

/** One at a time, as each takes much memory while it is decoded. */
export async function loadPages(fetch: Fetch, manifest: Manifest): Promise<Page[]> {
  const { exposure = 1 } = manifest;
  const pages: Page[] = [];
  for (const { lightmap, ao } of manifest.lightmap?.pages ?? []) {
    const league = !!manifest.league && !!lightmap;
    const page: Page = { unit: 1 / exposure, league };
    if (lightmap && league) page.light = await pngTexture(fetch(lightmap.png));
    else if (lightmap) Object.assign(page, await exrPage(fetch(lightmap.exr), exposure));
    if (ao) page.ao = await pngTexture(fetch(ao.png));
    pages.push(page);
  }
  return pages;
}
