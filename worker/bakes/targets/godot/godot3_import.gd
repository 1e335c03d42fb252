# Gives a level from bakefarm its lightmaps, in Godot 3. Select the .glb, and in the Import dock set
# Nodes > Custom Script to this file and untick Meshes > Compress. Then press Reimport.
#
# This file is under the MIT licence, and is yours to change.
tool
extends EditorScenePostImport

# A lamp's falloff is not physical in Godot 3. It is matched at this share of its range.
const MATCHED_AT := 0.25

var folder: String
var manifest: Dictionary
var exposure: float
var pages := []
var strengths := {}
var shaders := {}
var materials := {}
# GLES2 has no HDR textures, so it gets the PNGs.
var in_gamma: bool = ProjectSettings.get_setting("rendering/quality/driver/driver_name") == "GLES2"


func post_import(scene: Object) -> Object:
	folder = get_source_file().get_base_dir()
	if not read_manifest():
		push_error("%s needs the manifest.json of its job, with target=godot" % get_source_file())
		return scene
	exposure = manifest.exposure
	for page in manifest.lightmap.pages:
		pages.append(load_page(page.lightmap.png if in_gamma else page.lightmap.exr))
	read_strengths()
	var regions := by_marker(manifest.lightmap.nodes)
	var lights := by_marker(manifest.target.lights)
	for marker in find_markers(scene, []):
		var node: Node = marker.get_parent()
		if node is MeshInstance:
			light_mesh(node, regions.get(marker.name))
		elif node is Light:
			adjust_light(node, lights.get(marker.name))
		marker.free()
	if manifest.has("probes"):
		scene.set_meta("probe_file", folder.plus_file(manifest.probes.file))
	return scene


func read_manifest() -> bool:
	var file := File.new()
	if file.open(folder.plus_file("manifest.json"), File.READ) != OK:
		return false
	manifest = parse_json(file.get_as_text())
	return manifest.get("target", {}).get("name") == "godot"


# Once Godot sees a texture in 3D, it would clip it to 8 bits, compress it and blur it with mip maps.
func load_page(name: String) -> Texture:
	var path := folder.plus_file(name)
	var options := ConfigFile.new()
	if options.load(path + ".import") == OK and options.get_value("params", "detect_3d", false):
		options.set_value("params", "detect_3d", false)
		options.save(path + ".import")
	return load(path) as Texture


# The importer of Godot 3 leaves out KHR_materials_emissive_strength.
func read_strengths() -> void:
	var file := File.new()
	file.open(get_source_file(), File.READ)
	file.seek(12)
	var length := file.get_32()
	file.seek(20)
	for material in parse_json(file.get_buffer(length).get_string_from_utf8()).get("materials", []):
		var extension = material.get("extensions", {}).get("KHR_materials_emissive_strength", {})
		strengths[material.get("name", "")] = extension.get("emissiveStrength", 1.0)


func by_marker(entries: Array) -> Dictionary:
	var found := {}
	for entry in entries:
		found["bakefarm_%d" % entry.node] = entry
	return found


func find_markers(node: Node, found: Array) -> Array:
	if node.name.begins_with("bakefarm_") and node.name.trim_prefix("bakefarm_").is_valid_integer():
		found.append(node)
	for child in node.get_children():
		find_markers(child, found)
	return found


func light_mesh(node: MeshInstance, region) -> void:
	for surface in node.mesh.get_surface_count():
		var source := node.mesh.surface_get_material(surface)
		# Older importers do not turn the material's vertex colours on.
		var colored: bool = (node.mesh.surface_get_format(surface) & Mesh.ARRAY_FORMAT_COLOR) != 0
		var key := str([source, colored, region.page, region.scale, region.bias] if region else [source])
		if not materials.has(key):
			materials[key] = lit_material(source, colored, region) if region else exposed_material(source)
		node.set_surface_material(surface, materials[key])


# For a mesh with no lightmap. Gives null if its own material will do.
func exposed_material(source: Material) -> Material:
	if not source is SpatialMaterial or not source.emission_enabled:
		return null
	var material: SpatialMaterial = source.duplicate()
	material.emission_energy = glow_of(material)
	return material


func lit_material(source: Material, colored: bool, region: Dictionary) -> Material:
	var material: ShaderMaterial
	if source is ShaderMaterial:
		material = source.duplicate()
	else:
		material = converted(source if source else SpatialMaterial.new(), colored)
	material.set_shader_param("lightmap", pages[region.page])
	material.set_shader_param("lightmap_energy", 1.0 if in_gamma else exposure)
	material.set_shader_param(
		"lightmap_region", Plane(region.scale[0], region.scale[1], region.bias[0], region.bias[1])
	)
	return material


func converted(source: SpatialMaterial, colored: bool) -> ShaderMaterial:
	var material := ShaderMaterial.new()
	material.resource_name = source.resource_name
	material.shader = shader_for({
		"colored": colored,
		"masked": source.params_use_alpha_scissor,
		"blended": source.flags_transparent and not source.params_use_alpha_scissor,
		"in_gamma": in_gamma,
		"bumpy": source.normal_enabled,
		"two_sided": source.params_cull_mode == SpatialMaterial.CULL_DISABLED,
	})
	var scale := source.uv1_scale
	var values := {
		"albedo": source.albedo_color,
		"texture_albedo": source.albedo_texture,
		# With a texture, the importer drops the factor and leaves black.
		"emission": Color.white if source.emission_texture else source.emission,
		"texture_emission": source.emission_texture,
		"emission_energy": glow_of(source),
		"texture_normal": source.normal_texture,
		"roughness": source.roughness,
		"metallic": 0.0 if source.metallic_texture else source.metallic,
		"alpha_cutoff": source.params_alpha_scissor_threshold,
		"uv_region": Plane(scale.x, scale.y, source.uv1_offset.x, source.uv1_offset.y),
	}
	for name in values:
		material.set_shader_param(name, values[name])
	return material


func glow_of(source: SpatialMaterial) -> float:
	var strength: float = strengths.get(source.resource_name, 1.0)
	return float(source.emission_enabled) * source.emission_energy * strength * exposure


func shader_for(features: Dictionary) -> Shader:
	var key := str(features)
	if not shaders.has(key):
		var beside: String = get_script().resource_path.get_base_dir()
		var code: String = load(beside.plus_file("godot3_lightmap.shader")).code
		for feature in features:
			if features[feature]:
				code = code.replace("//if %s: " % feature, "")
		if features.two_sided:
			code = code.replace("render_mode ", "render_mode cull_disabled, ")
		shaders[key] = Shader.new()
		shaders[key].code = code
	return shaders[key]


# Light that is in the lightmap must not shine a second time.
func adjust_light(node: Light, light) -> void:
	if light == null or light.bake == "full":
		node.light_energy = 0
		node.visible = node.get_child_count() > 1
		return
	node.light_energy = light.intensity * exposure / PI
	if node is DirectionalLight:
		return
	var reach := min(node.get_param(Light.PARAM_RANGE), sqrt(256 * node.light_energy))
	node.set_param(Light.PARAM_RANGE, reach)
	node.set_param(Light.PARAM_ATTENUATION, 2)
	node.light_energy /= pow(MATCHED_AT * reach * (1 - MATCHED_AT), 2)
