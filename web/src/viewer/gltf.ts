// Reading scene.glb, with only what the viewer draws.
import type { Group } from "three";
import { MeshoptDecoder } from "three/addons/libs/meshopt_decoder.module.js";
import { DRACOLoader } from "three/addons/loaders/DRACOLoader.js";
import {
  GLTFLoader,
  type GLTFLoaderPlugin,
  type GLTFParser,
} from "three/addons/loaders/GLTFLoader.js";

interface Document {
  materials?: (Record<string, unknown> & { pbrMetallicRoughness?: Record<string, unknown> })[];
  textures?: { source?: number; extensions?: Record<string, { source?: number }> }[];
  images?: { bufferView?: number }[];
}

const BASIS = "KHR_texture_basisu";

/** It takes the place of the plugin for Basis textures, which the baker does not read either. */
function plainMaterials(parser: GLTFParser): GLTFLoaderPlugin {
  const { materials = [], textures = [], images = [] } = parser.json as Document;
  for (const material of materials) {
    delete material.normalTexture;
    delete material.occlusionTexture;
    delete material.pbrMetallicRoughness?.metallicRoughnessTexture;
  }
  // An image that was missing at the bake keeps its URI, which must not be fetched.
  const isMissing = (index: number): boolean => {
    const { source, extensions = {} } = textures[index] ?? {};
    const image = extensions.EXT_texture_webp?.source ?? source;
    return images[image ?? -1]?.bufferView === undefined;
  };
  const load = parser.getDependency.bind(parser);
  parser.getDependency = (type, index) =>
    type === "texture" && isMissing(index) ? Promise.resolve(null) : load(type, index);
  return { name: BASIS };
}

export async function readGltf(file: Blob): Promise<Group> {
  const draco = new DRACOLoader().setDecoderPath(DRACO_URLS);
  const loader = new GLTFLoader()
    .setDRACOLoader(draco)
    .setMeshoptDecoder(MeshoptDecoder)
    .register(plainMaterials);
  try {
    return (await loader.parseAsync(await file.arrayBuffer(), "")).scene;
  } finally {
    draco.dispose();
  }
}
