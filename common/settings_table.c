#include "common/settings_table.h"

#define ROW(name, kind) \
    .key = #name, .type = SETTING_##kind, .offset = offsetof(struct settings, name)
#define FIELD(name, kind) .key = #name, .type = SETTING_##kind
#define CHOICES(...)                 \
    .choices = (const char *const[]) \
    {                                \
        __VA_ARGS__, NULL            \
    }
#define RANGE(low, high) .min = (low), .max = (high)

#define BRIGHTEST 1e9

const char *const target_names[] = {"generic", "threejs", "godot", "bevy", "unity", "league", NULL};

static const struct setting node_rule[] = {
    {FIELD(match, TEXT)},
    {FIELD(lightmap, BOOLEAN)},
    {FIELD(shadows, BOOLEAN)},
    {FIELD(lightgrid_occluder, BOOLEAN)},
    {FIELD(lightgrid_ground, BOOLEAN)},
    {FIELD(density, NUMBER), RANGE(0.001, 1000)},
    {FIELD(keep_uvs, BOOLEAN)},
    {FIELD(visibility_layer, INTEGER), RANGE(0, 2147483647)},
    {0},
};

static const struct setting light_rule[] = {
    {FIELD(match, TEXT)},
    {FIELD(bake, CHOICE), CHOICES("full", "indirect", "none")},
    {FIELD(scale, NUMBER), RANGE(0, BRIGHTEST)},
    {FIELD(radius, NUMBER), RANGE(0, 10000)},
    {FIELD(angle, NUMBER), RANGE(0, 90)},
    {0},
};

static const struct setting material_rule[] = {
    {FIELD(match, TEXT)},
    {FIELD(albedo, COLOR), RANGE(0, 1)},
    {FIELD(emission, COLOR), RANGE(0, BRIGHTEST)},
    {FIELD(transmission, COLOR), RANGE(0, 1)},
    {FIELD(shadows, BOOLEAN)},
    {0},
};

const struct setting settings_table[] = {
    {ROW(outputs, CHOICES), .initial = "auto", .by_target[TARGET_LEAGUE] = "lightmap,lightgrid",
     CHOICES("lightmap", "ao", "probes", "lightgrid", "merged", "gi2d", "volume", "shadowmap",
             "shadowmask"),
     .help = "What to bake. auto is lightmap and the target's probes or volume, or gi2d for a 2D "
             "scene. "
             "merged implies lightmap and ao, and shadowmask implies lightmap."},
    {ROW(quality, CHOICE), .initial = "standard", CHOICES("draft", "standard", "final"),
     .help = "Trades time against noise."},
    {ROW(bounces, INTEGER), .initial = "4", RANGE(0, 64),
     .help = "Diffuse bounces that follow the direct light."},
    {ROW(seed, INTEGER), .initial = "0", RANGE(0, 2147483647),
     .help = "Picks the random numbers. Equal jobs give equal bytes."},
    {ROW(target, CHOICE), .initial = "generic", .choices = target_names,
     .help = "The engine whose conventions the results follow. Its loader comes with them."},
    {ROW(preview, BOOLEAN), .initial = "false",
     .help = "Also writes preview.glb, which looks lit in any glTF viewer. Implies lightmap."},
    {ROW(output_name, NAME),
     .help = "Base name for artifacts, so that Level.png pairs with Level.probe."},
    {ROW(exposure, NUMBER), .initial = "auto", RANGE(1e-9, 1e9),
     .help = "Multiplies light before any 8-bit encoding. auto takes it from the scene's light."},
    {ROW(check_only, BOOLEAN), .initial = "false",
     .help = "Stops after the atlas and the checks. The manifest says what the bake would need."},
    {ROW(reuse, BOOLEAN), .initial = "true",
     .help = "Takes unchanged stages from the project's earlier jobs. The results are the same."},
    {ROW(live_preview, BOOLEAN), .initial = "true",
     .help = "Gives the dashboard a thumbnail and an early view. It changes no result."},

    {ROW(scene.scale, NUMBER), .initial = "auto", RANGE(1e-9, 1e9),
     .help = "Metres to one unit of the file. auto believes the file."},
    {ROW(scene.up, CHOICE), .initial = "auto", CHOICES("auto", "y", "z"),
     .help = "The file's upward axis. auto believes the file."},
    {ROW(scene.main, TEXT), .help = "Which file of an uploaded archive is the scene."},

    {ROW(sky.color, COLOR), RANGE(0, BRIGHTEST), .help = "Radiance of a uniform sky."},
    {ROW(sky.image, TEXT), .help = "Name of an uploaded equirectangular image."},
    {ROW(sky.rotation, NUMBER), .initial = "0", RANGE(-360, 360),
     .help = "Turns the sky image about +Y, in degrees."},
    {ROW(sky.intensity, NUMBER), .initial = "1", RANGE(0, BRIGHTEST),
     .help = "Multiplies the whole sky."},
    {ROW(sky.ground, COLOR), RANGE(0, BRIGHTEST), .help = "A gradient sky's radiance from below."},
    {ROW(sky.horizon, COLOR), RANGE(0, BRIGHTEST),
     .help = "A gradient sky's radiance at the horizon."},
    {ROW(sky.zenith, COLOR), RANGE(0, BRIGHTEST), .help = "A gradient sky's radiance overhead."},

    {ROW(lights.scale, NUMBER), .initial = "1", RANGE(0, BRIGHTEST),
     .help = "Multiplies the scene file's lamps and suns."},
    {ROW(lights.mode, CHOICE), .initial = "add", CHOICES("add", "replace"),
     .help = "What an uploaded lights file does to the scene file's lights."},

    {ROW(rules.nodes, RULES), .initial = "[]", .fields = node_rule,
     .help = "Changes to the nodes whose names match a pattern."},
    {ROW(rules.lights, RULES), .initial = "[]", .fields = light_rule,
     .help = "Changes to the lights whose names match a pattern."},
    {ROW(rules.materials, RULES), .initial = "[]", .fields = material_rule,
     .help = "Changes to the materials whose names match a pattern."},

    {ROW(lightmap.size, INTEGER), .initial = "2048", .by_target[TARGET_THREEJS] = "1024",
     RANGE(16, 16384), .help = "A page's side, in texels."},
    {ROW(lightmap.margin, INTEGER), .initial = "2", .by_target[TARGET_LEAGUE] = "6", RANGE(0, 64),
     .help = "Least gap between charts, in texels."},
    {ROW(lightmap.unwrap, CHOICE), .initial = "auto", CHOICES("auto", "always", "never"),
     .help = "When to make new UVs. auto keeps a valid TEXCOORD_1."},
    {ROW(lightmap.texels_per_meter, NUMBER), .initial = "auto", RANGE(1e-4, 1e6),
     .help = "Takes as many pages as this density needs. auto fills one page."},
    {ROW(lightmap.only, PATTERNS), .initial = "[]",
     .help = "If given, only nodes whose names match one of these get a lightmap."},
    {ROW(lightmap.per_mesh, BOOLEAN), .initial = "false",
     .help = "Gives each mesh instance a whole page of its own, in place of an atlas."},
    {ROW(lightmap.whole_meshes, BOOLEAN), .initial = "false",
     .help = "Keeps each mesh on one page, as target=league always does."},
    {ROW(lightmap.samples, INTEGER), .initial = "auto", RANGE(1, 65536),
     .help = "Gather rays a texel. auto follows quality, and spends rays where the noise is."},
    {ROW(lightmap.denoise, CHOICE), .initial = "filter", CHOICES("filter", "none", "oidn"),
     .help = "How to remove sampling noise. oidn needs a worker with Open Image Denoise."},
    {ROW(lightmap.split, BOOLEAN), .initial = "false",
     .help = "Also writes direct and indirect light as images of their own."},
    {ROW(lightmap.direction, BOOLEAN), .initial = "false",
     .help = "Also writes the direction that most light comes from, for normal mapping."},

    {ROW(ao.distance, NUMBER), .initial = "1", .by_target[TARGET_LEAGUE] = "100", RANGE(1e-6, 1e9),
     .help = "The farthest occluder that counts, in metres."},

    {ROW(merge.ratio, NUMBER), .initial = "0.5", RANGE(0, 1),
     .help = "The merged image is ao alone at 0, light times ao at 0.5, and light alone at 1."},
    {ROW(merge.gamma, NUMBER), .initial = "2.2", RANGE(0.1, 10),
     .help = "The merged image's gamma."},
    {ROW(merge.normalize, BOOLEAN), .initial = "true",
     .help = "Scales the merged light by its brightest texel rather than by exposure."},
    {ROW(merge.multiplier, NUMBER), .initial = "4", RANGE(0.001, 10000),
     .help = "What normalising takes the brightest texel to. 1 is white."},

    {ROW(probes.density, INTEGER), .initial = "64", RANGE(1, 256),
     .help = "Probes on the scene's longest axis."},
    {ROW(probes.samples, INTEGER), .initial = "auto", RANGE(1, 65536),
     .help = "Gather rays a probe. auto follows quality."},
    {ROW(probes.tolerance, NUMBER), .initial = "auto", RANGE(0, 16),
     .help = "Byte steps by which a probe may be off so that the file zips smaller. auto follows "
             "quality."},

    {ROW(volume.grid, BOOLEAN), .initial = "true",
     .help = "Whether to bake the grid of probes. Without it, only volume.points are baked."},
    {ROW(volume.density, INTEGER), .initial = "auto", RANGE(1, 512),
     .help = "Probes on the volume's longest axis. auto gives about 32,000 in all, or 8,000 for "
             "threejs."},
    {ROW(volume.min, VECTOR), .initial = "auto", RANGE(-1e9, 1e9),
     .help = "The volume's low corner. auto is the scene's."},
    {ROW(volume.max, VECTOR), .initial = "auto", RANGE(-1e9, 1e9),
     .help = "The volume's high corner. auto is the scene's."},
    {ROW(volume.points, POINTS), .initial = "[]", RANGE(-1e9, 1e9),
     .help = "Further places at which to bake a probe."},
    {ROW(volume.samples, INTEGER), .initial = "auto", RANGE(1, 65536),
     .help = "Gather rays a probe. auto follows quality."},
    {ROW(volume.direct, BOOLEAN), .initial = "true",
     .help = "Whether probes hold the direct light of lamps and suns."},
    {ROW(volume.dering, BOOLEAN), .initial = "true",
     .help = "Softens each probe's harmonics just enough that no normal gets negative light."},

    {ROW(shadowmap.lights, PATTERNS), .initial = "[]",
     .help = "The lights that get a shadow map. If none is given, the four that matter most."},
    {ROW(shadowmap.size, INTEGER), .initial = "auto", RANGE(16, 8192),
     .help = "A map's side, in texels. auto is 1024, or 256 for a cube's faces."},
    {ROW(shadowmask.lights, PATTERNS), .initial = "[]",
     .help = "The lights of the mask's four channels, in order. If none is given, those that "
             "matter most."},

    {ROW(lightgrid.width, INTEGER), .initial = "256", RANGE(1, 1024), .help = "Cells along X."},
    {ROW(lightgrid.height, INTEGER), .initial = "256", RANGE(1, 1024), .help = "Cells along Z."},
    {ROW(lightgrid.bounds, PAIR), .initial = "auto", RANGE(1, 1e9),
     .help = "Extent along X and Z from the world's origin. auto fits the grid to the scene."},
    {ROW(lightgrid.sample_height, NUMBER), .initial = "1", .by_target[TARGET_LEAGUE] = "150",
     RANGE(-1e9, 1e9), .help = "How far above its ground a cell is sampled."},
    {ROW(lightgrid.placement, CHOICE), .initial = "ground", CHOICES("ground", "absolute"),
     .help = "Whether sample_height counts from each cell's ground, or from Y = 0."},
    {ROW(lightgrid.ground, PATTERNS), .initial = "[]",
     .help = "If given, only nodes whose names match one of these are ground."},
    {ROW(lightgrid.ground_level, NUMBER), .initial = "auto", RANGE(-1e9, 1e9),
     .help = "A cell's ground is the floor nearest to this height. auto picks the level with the "
             "most floor."},
    {ROW(lightgrid.light_scale, NUMBER), .initial = "0.25", .takes_auto = true, RANGE(0.001, 10),
     .help = "The header's light scale. The game multiplies each cell by four times this. auto "
             "picks it so that little clips."},
    {ROW(lightgrid.fullbright, NUMBER), .initial = "0.5", RANGE(0, 1),
     .help = "The header's factor on a character's own glow."},
    {ROW(lightgrid.layout, CHOICE), .initial = "cube", CHOICES("cube", "wiki"),
     .help = "A cell's six colours: the ambient cube that the game reads, or four sides, sky and "
             "bounce."},
    {ROW(lightgrid.base, TEXT), .help = "Name of an uploaded grid whose header a rebake keeps. By "
                                        "default, any uploaded .dat file."},
    {ROW(lightgrid.region_min, PAIR), .initial = "auto", RANGE(-1e9, 1e9),
     .help =
         "The least X and Z of the cells to rebake. The others are kept from the uploaded grid."},
    {ROW(lightgrid.region_max, PAIR), .initial = "auto", RANGE(-1e9, 1e9),
     .help = "The greatest X and Z of the cells to rebake."},

    {ROW(gi2d.size, PAIR), .initial = "auto", RANGE(1, 16384),
     .help = "The image's width and height in pixels. auto takes the scene's."},
    {ROW(gi2d.probe_size, INTEGER), .initial = "8", RANGE(1, 64),
     .help = "Pixels between the probes of bounced light. 1 is every pixel."},
    {ROW(gi2d.samples, INTEGER), .initial = "auto", RANGE(1, 65536),
     .help = "Gather rays a probe, rounded up to a multiple of 8. auto follows quality."},
    {ROW(gi2d.denoise, CHOICE), .initial = "filter", CHOICES("filter", "none"),
     .help = "How to remove the probes' noise."},
    {ROW(gi2d.guide, BOOLEAN), .initial = "true",
     .help = "Sends more rays towards the walls that a first look found bright."},
    {ROW(gi2d.direct_weight, NUMBER), .initial = "1", .by_target[TARGET_BEVY] = "0.5",
     RANGE(0, 1000), .help = "Multiplies direct light, skylight and emission."},
    {ROW(gi2d.indirect_weight, NUMBER), .initial = "1", .by_target[TARGET_BEVY] = "0.5",
     RANGE(0, 1000), .help = "Multiplies bounced light."},
    {ROW(gi2d.floor_bounce, NUMBER), .initial = "0", .by_target[TARGET_BEVY] = "1.2",
     RANGE(0, 1000), .help = "Light that an evenly lit floor adds, as a multiple of its own."},
    {ROW(gi2d.rim, NUMBER), .initial = "6", .by_target[TARGET_BEVY] = "20", RANGE(0, 16384),
     .help = "How many pixels into a wall its face's light reaches."},
    {ROW(gi2d.distance, BOOLEAN), .initial = "true",
     .help = "Also writes the signed distance to the occluders."},
    {ROW(gi2d.preview, BOOLEAN), .initial = "true", .help = "Also writes albedo times light."},

    {ROW(game_path, TEXT),
     .help = "For league: the game's folder for the lightmaps and the grid. By default it follows "
             "from the map's path."},
    {ROW(league.map_path, TEXT),
     .help = "The map's path in the game, such as Maps/MapGeometry/Map12/Base. By default its "
             "files tell."},
    {ROW(league.units_per_meter, NUMBER), .initial = "100", RANGE(1e-3, 1e6),
     .help = "Game units to the metre, by which the lamps of a lights file fall off."},
    {ROW(league.layer, INTEGER), .initial = "1", RANGE(1, 8),
     .help = "The layer of a .mapgeo that lights the grid, and the meshes that several share."},
    {ROW(league.sun_direction, VECTOR), .initial = "auto", RANGE(-1e9, 1e9),
     .help = "Towards the game's sun, in the game's axes. auto takes the map's."},
    {ROW(league.sun_color, COLOR), .initial = "auto", RANGE(0, 100),
     .help = "The game's sunColor times its SunIntensityScale. auto takes the map's."},
    {ROW(league.color_scale, NUMBER), .initial = "auto", RANGE(0.01, 100),
     .help = "The game's lightMapColorScale. auto takes the map's."},
    {0},
};
