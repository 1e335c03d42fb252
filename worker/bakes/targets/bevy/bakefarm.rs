//! Lights a level that bakefarm baked with `target=bevy`. For Bevy 0.19, `serde` and `serde_json`.
//!
//! ```ignore
//! app.add_plugins(BakefarmPlugin);
//! commands.spawn(BakedLevel(assets.load("room/manifest.json")));
//! ```
//!
//! This file is under the MIT licence, and is yours to change.

use bevy::asset::{AssetLoader, LoadContext, io::Reader};
use bevy::camera::Exposure;
use bevy::light::{IrradianceVolume, LightProbe};
use bevy::mesh::VertexAttributeValues;
use bevy::pbr::Lightmap;
use bevy::prelude::*;
use bevy::world_serialization::WorldInstanceReady;
use serde::Deserialize;
use std::collections::HashMap;

pub struct BakefarmPlugin;

impl Plugin for BakefarmPlugin {
    fn build(&self, app: &mut App) {
        app.init_asset::<Bake>()
            .register_asset_loader(BakeLoader)
            .add_systems(Update, spawn_levels)
            .add_observer(light_meshes)
            .add_observer(adjust_lights);
    }
}

/// The scene and the irradiance volume become children of the entity that has this.
#[derive(Component)]
#[require(Transform, Visibility)]
pub struct BakedLevel(pub Handle<Bake>);

/// A job's `manifest.json`.
#[derive(Asset, TypePath, Deserialize)]
pub struct Bake {
    exposure: f32,
    lightmap: Atlas,
    target: Target,
    #[serde(default)]
    volume: Volume,
}

#[derive(Deserialize)]
struct Atlas {
    scene: String,
    nodes: Vec<Region>,
}

#[derive(Deserialize)]
struct Region {
    node: usize,
    page: usize,
    uv_rect: [f32; 4],
}

#[derive(Deserialize)]
struct Target {
    pages: Vec<Page>,
    lights: Vec<Lamp>,
}

#[derive(Deserialize)]
struct Page {
    file: String,
    intensity: f32,
}

#[derive(Deserialize)]
struct Lamp {
    node: usize,
    bake: String,
    scale: f32,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Volume {
    cubes: String,
    min: [f32; 3],
    max: [f32; 3],
    direct: bool,
}

impl Bake {
    /// The factor on light that makes a default camera show it at the job's exposure.
    fn gain(&self) -> f32 {
        self.exposure / Exposure::default().exposure()
    }
}

#[derive(TypePath)]
struct BakeLoader;

impl AssetLoader for BakeLoader {
    type Asset = Bake;
    type Settings = ();
    type Error = std::io::Error;

    async fn load(
        &self,
        reader: &mut dyn Reader,
        _settings: &(),
        context: &mut LoadContext<'_>,
    ) -> Result<Bake, Self::Error> {
        let mut bytes = Vec::new();
        reader.read_to_end(&mut bytes).await?;
        let mut bake: Bake = serde_json::from_slice(&bytes)?;
        let path = context.path().to_string();
        let folder = &path[..path.rfind('/').map_or(0, |slash| slash + 1)];
        let pages = bake.target.pages.iter_mut().map(|page| &mut page.file);
        for name in pages.chain([&mut bake.lightmap.scene, &mut bake.volume.cubes]) {
            if !name.is_empty() {
                name.insert_str(0, folder);
            }
        }
        Ok(bake)
    }
}

fn spawn_levels(
    mut commands: Commands,
    levels: Query<(Entity, &BakedLevel), Without<WorldAssetRoot>>,
    bakes: Res<Assets<Bake>>,
    assets: Res<AssetServer>,
) {
    for (entity, level) in &levels {
        let Some(bake) = bakes.get(&level.0) else {
            continue;
        };
        let scene = GltfAssetLabel::Scene(0).from_asset(bake.lightmap.scene.clone());
        commands.entity(entity).insert(WorldAssetRoot(assets.load(scene)));
        if !bake.volume.cubes.is_empty() {
            let (min, max) = (Vec3::from(bake.volume.min), Vec3::from(bake.volume.max));
            commands.spawn((
                ChildOf(entity),
                Transform::from_translation((min + max) / 2.0).with_scale(max - min),
                LightProbe::default(),
                IrradianceVolume {
                    voxels: assets.load(bake.volume.cubes.clone()),
                    intensity: bake.gain(),
                    affects_lightmapped_meshes: false,
                },
            ));
        }
    }
}

/// Each mesh and light below `root`, with the number of its glTF node. Bevy makes them children of
/// the node, beside the marker that bakefarm gave it.
fn parts(root: Entity, children: &Query<&Children>, names: &Query<&Name>) -> Vec<(usize, Entity)> {
    let number = |entity: &Entity| -> Option<usize> {
        names.get(*entity).ok()?.as_str().strip_prefix("bakefarm_")?.parse().ok()
    };
    let mut found = Vec::new();
    for node in children.iter_descendants(root) {
        let members: &[Entity] = children.get(node).map_or(&[], |members| &members[..]);
        if let Some(node) = members.iter().find_map(number) {
            found.extend(members.iter().map(|member| (node, *member)));
        }
    }
    found
}

#[allow(clippy::too_many_arguments)]
fn light_meshes(
    ready: On<WorldInstanceReady>,
    mut commands: Commands,
    levels: Query<&BakedLevel>,
    children: Query<&Children>,
    names: Query<&Name>,
    mut surfaces: Query<(&mut Mesh3d, &mut MeshMaterial3d<StandardMaterial>)>,
    bakes: Res<Assets<Bake>>,
    assets: Res<AssetServer>,
    mut meshes: ResMut<Assets<Mesh>>,
    mut materials: ResMut<Assets<StandardMaterial>>,
) {
    let Some(bake) = levels.get(ready.entity).ok().and_then(|level| bakes.get(&level.0)) else {
        return;
    };
    let regions: HashMap<_, _> = bake.lightmap.nodes.iter().map(|r| (r.node, r)).collect();
    let mut copies = HashMap::new();
    for (node, entity) in parts(ready.entity, &children, &names) {
        let Ok((mut mesh, mut material)) = surfaces.get_mut(entity) else {
            continue;
        };
        let region = regions.get(&node);
        let key = (material.0.id(), region.map(|region| region.page));
        let copy = copies.entry(key).or_insert_with(|| {
            let mut copy = materials.get(key.0).cloned().unwrap_or_default();
            // The camera's exposure does not reach emission.
            copy.emissive = copy.emissive * bake.exposure;
            if let Some(page) = key.1 {
                copy.lightmap_exposure = bake.gain() * bake.target.pages[page].intensity;
                copy.unlit = false;
            }
            materials.add(copy)
        });
        material.0 = copy.clone();
        if let Some(region) = region {
            commands.entity(entity).insert(Lightmap {
                image: assets.load(bake.target.pages[region.page].file.clone()),
                uv_rect: fit_rect(region.uv_rect, &mut mesh.0, &mut meshes),
                bicubic_sampling: false,
            });
        }
    }
}

/// Bevy holds a rectangle to the page. One that juts out goes into a copy of the mesh's UVs.
fn fit_rect(corners: [f32; 4], handle: &mut Handle<Mesh>, meshes: &mut Assets<Mesh>) -> Rect {
    let rect = Rect::new(corners[0], corners[1], corners[2], corners[3]);
    if corners.iter().all(|corner| (0.0..=1.0).contains(corner)) {
        return rect;
    }
    if let Some(mut mesh) = meshes.get(handle.id()).cloned() {
        let attribute = mesh.attribute_mut(Mesh::ATTRIBUTE_UV_1);
        if let Some(VertexAttributeValues::Float32x2(uvs)) = attribute {
            for uv in uvs {
                *uv = (rect.min + Vec2::from(*uv) * rect.size()).to_array();
            }
        }
        *handle = meshes.add(mesh);
    }
    Rect::new(0.0, 0.0, 1.0, 1.0)
}

type AnyLight =
    AnyOf<(&'static mut PointLight, &'static mut SpotLight, &'static mut DirectionalLight)>;

/// Light that is baked must not shine a second time, on a lightmap or beside a volume that has it.
fn adjust_lights(
    ready: On<WorldInstanceReady>,
    levels: Query<&BakedLevel>,
    children: Query<&Children>,
    names: Query<&Name>,
    mut lights: Query<(AnyLight, &mut Visibility)>,
    bakes: Res<Assets<Bake>>,
) {
    let Some(bake) = levels.get(ready.entity).ok().and_then(|level| bakes.get(&level.0)) else {
        return;
    };
    let lamps: HashMap<_, _> = bake.target.lights.iter().map(|lamp| (lamp.node, lamp)).collect();
    for (node, entity) in parts(ready.entity, &children, &names) {
        let Ok(((point, spot, sun), mut visibility)) = lights.get_mut(entity) else {
            continue;
        };
        let Some(lamp) = lamps.get(&node).filter(|l| l.bake != "full" || !bake.volume.direct)
        else {
            *visibility = Visibility::Hidden;
            continue;
        };
        let (factor, live) = (lamp.scale * bake.gain(), lamp.bake != "full");
        if let Some(mut light) = point {
            light.intensity *= factor;
            light.affects_lightmapped_mesh_diffuse = live;
        } else if let Some(mut light) = spot {
            light.intensity *= factor;
            light.affects_lightmapped_mesh_diffuse = live;
        } else if let Some(mut light) = sun {
            light.illuminance *= factor;
            light.affects_lightmapped_mesh_diffuse = live;
        }
    }
}
