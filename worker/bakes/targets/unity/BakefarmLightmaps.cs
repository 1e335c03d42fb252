// Lights a level that bakefarm baked with target=unity. Drag the .glb into a scene, select it there,
// and choose Tools > bakefarm > Assign Lightmaps. Keep this file outside any Editor folder: Unity
// saves no renderer's lightmap, so the component sets them whenever the level loads.
//
// This file is under the MIT licence, and is yours to change.
using System;
using System.Collections.Generic;
using System.IO;
using System.Linq;
using UnityEngine;
#if UNITY_EDITOR
using UnityEditor;
#endif

[ExecuteAlways, DisallowMultipleComponent]
public class BakefarmLightmaps : MonoBehaviour
{
    [Serializable]
    public struct Region
    {
        public Renderer renderer;
        public int page;
        public Vector4 scaleOffset;
    }

    public Texture2D[] pages = { };
    public Region[] regions = { };

    void OnEnable() => Apply();

    // Loading a scene may replace the list of lightmaps after OnEnable.
    void Start() => Apply();

    void Apply()
    {
        var lightmaps = LightmapSettings.lightmaps.ToList();
        foreach (var page in pages)
            if (!lightmaps.Exists(data => data.lightmapColor == page))
                lightmaps.Add(new LightmapData { lightmapColor = page });
        LightmapSettings.lightmapsMode = LightmapsMode.NonDirectional;
        LightmapSettings.lightmaps = lightmaps.ToArray();
        foreach (var region in regions.Where(entry => entry.renderer))
        {
            var page = pages[region.page];
            region.renderer.lightmapIndex = lightmaps.FindIndex(data => data.lightmapColor == page);
            // Static batching has already put the scale and offset into the mesh.
            if (!region.renderer.isPartOfStaticBatch)
                region.renderer.lightmapScaleOffset = region.scaleOffset;
        }
    }

#if UNITY_EDITOR
    [Serializable] public class Manifest { public float exposure; public Atlas lightmap; public Target target; }
    [Serializable] public class Atlas { public int size; public Node[] nodes; }
    [Serializable] public class Node { public int node, page; public float[] scale_offset; }
    [Serializable] public class Target { public string name; public Page[] pages; public Lamp[] lights; }
    [Serializable] public class Page { public string file; }
    [Serializable] public class Lamp { public int node; public string bake; public float intensity; }

    const string Marker = "bakefarm_";

    [MenuItem("Tools/bakefarm/Assign Lightmaps")]
    static void AssignToSelection()
    {
        var level = Selection.activeGameObject;
        var model = level ? PrefabUtility.GetCorrespondingObjectFromOriginalSource(level) : null;
        var folder = model ? Path.GetDirectoryName(AssetDatabase.GetAssetPath(model)).Replace('\\', '/') : "";
        var path = folder + "/manifest.json";
        var manifest = File.Exists(path) ? JsonUtility.FromJson<Manifest>(File.ReadAllText(path)) : null;
        if (manifest?.target?.name != "unity")
        {
            Debug.LogError("Select a level in the scene whose .glb lies beside a manifest.json with target=unity.");
            return;
        }
        if (!level.TryGetComponent(out BakefarmLightmaps component))
            component = Undo.AddComponent<BakefarmLightmaps>(level);
        Undo.RecordObject(component, "Assign Lightmaps");
        component.pages = manifest.target.pages
            .Select(page => ImportPage(folder + "/" + page.file, manifest.lightmap.size)).ToArray();
        component.regions = FindRegions(level, manifest);
        PrefabUtility.RecordPrefabInstancePropertyModifications(component);
        AdjustLights(level, manifest);
        component.Apply();
    }

    // Mip maps and compressed blocks would mix the charts.
    static Texture2D ImportPage(string path, int size)
    {
        var importer = (TextureImporter)AssetImporter.GetAtPath(path);
        importer.textureType = TextureImporterType.Lightmap;
        importer.textureCompression = TextureImporterCompression.Uncompressed;
        importer.mipmapEnabled = false;
        importer.wrapMode = TextureWrapMode.Clamp;
        importer.npotScale = TextureImporterNPOTScale.None;
        importer.maxTextureSize = Mathf.NextPowerOfTwo(Mathf.Max(size, 32));
        importer.SaveAndReimport();
        return AssetDatabase.LoadAssetAtPath<Texture2D>(path);
    }

    // The number of a component's glTF node. The importer may have put it on a child of the node.
    static int NodeOf(Component part)
    {
        if (!PrefabUtility.IsPartOfPrefabInstance(part))
            return -1;
        foreach (var node in new[] { part.transform, part.transform.parent }.Where(t => t))
            foreach (Transform child in node)
                if (child.name.StartsWith(Marker) && int.TryParse(child.name.Substring(Marker.Length), out var number))
                    return number;
        return -1;
    }

    static Region[] FindRegions(GameObject level, Manifest manifest)
    {
        var nodes = manifest.lightmap.nodes.ToDictionary(entry => entry.node);
        var found = new List<Region>();
        foreach (var part in level.GetComponentsInChildren<Renderer>(true))
        {
            if (!nodes.TryGetValue(NodeOf(part), out var node))
                continue;
            var numbers = node.scale_offset;
            var scaleOffset = new Vector4(numbers[0], numbers[1], numbers[2], numbers[3]);
            found.Add(new Region { renderer = part, page = node.page, scaleOffset = scaleOffset });
        }
        return found.ToArray();
    }

    // Light that is in the lightmap must not shine a second time.
    static void AdjustLights(GameObject level, Manifest manifest)
    {
        var lamps = manifest.target.lights.ToDictionary(entry => entry.node);
        foreach (var part in level.GetComponentsInChildren<Light>(true).Where(found => NodeOf(found) >= 0))
        {
            Undo.RecordObject(part, "Assign Lightmaps");
            part.enabled = lamps.TryGetValue(NodeOf(part), out var lamp) && lamp.bake != "full";
            if (lamp != null)
                part.intensity = lamp.intensity * manifest.exposure / Mathf.PI;
            PrefabUtility.RecordPrefabInstancePropertyModifications(part);
        }
    }
#endif
}
