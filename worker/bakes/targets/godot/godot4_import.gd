# Gives a level from bakefarm its lightmaps, in Godot 4. Select the .glb, and in the Import dock set
# Import Script > Path to this file. Then press Reimport.
#
# This file is under the MIT licence, and is yours to change.
@tool
extends EditorScenePostImport

var exposure: float
var pages: Array[Texture2D] = []
var shaders := {}
var materials := {}


func _post_import(scene: Node) -> Object:
	var folder := get_source_file().get_base_dir()
	var manifest = JSON.parse_string(FileAccess.get_file_as_string(folder.path_join("manifest.json")))
	if manifest == null or manifest.get("target", {}).get("name") != "godot":
		push_error("%s needs the manifest.json of its job, with target=godot" % get_source_file())
		return scene
	exposure = manifest.exposure
	for page in manifest.lightmap.pages:
		pages.append(load_page(folder.path_join(page.lightmap.exr)))
	var regions := by_marker(manifest.lightmap.nodes)
	var lights := by_marker(manifest.target.lights)
	for marker in scene.find_children("bakefarm_*", "", true, false):
		var key := String(marker.name)
		if not key.trim_prefix("bakefarm_").is_valid_int():
			continue
		var node: Node = marker.get_parent()
		if node is MeshInstance3D:
			light_mesh(node, regions.get(key, {}))
		elif node is Light3D:
			adjust_light(node, lights.get(key, {"bake": "full"}))
		marker.free()
	if manifest.has("probes"):
		scene.set_meta("probe_file", folder.path_join(manifest.probes.file))
	return scene


# Once Godot sees a texture in 3D, it would compress it in blocks that mix the charts.
func load_page(path: String) -> Texture2D:
	var options := ConfigFile.new()
	if options.load(path + ".import") == OK and options.get_value("params", "detect_3d/compress_to", 0):
		options.set_value("params", "detect_3d/compress_to", 0)
		options.save(path + ".import")
	return load(path)


func by_marker(entries: Array) -> Dictionary:
	var found := {}
	for entry in entries:
		found["bakefarm_%d" % int(entry.node)] = entry
	return found


func light_mesh(node: MeshInstance3D, region: Dictionary) -> void:
	for surface in node.mesh.get_surface_count():
		var source := node.mesh.surface_get_material(surface)
		var key := [source, region.get("page"), region.get("scale"), region.get("bias")]
		if not materials.has(key):
			materials[key] = lit_material(source, region) if region else exposed_material(source)
		node.set_surface_override_material(surface, materials[key])


# For a mesh with no lightmap. Gives null if its own material will do.
func exposed_material(source: Material) -> Material:
	if not source is BaseMaterial3D or not source.emission_enabled:
		return null
	var material: BaseMaterial3D = source.duplicate()
	material.emission_energy_multiplier *= exposure
	return material


func lit_material(source: Material, region: Dictionary) -> Material:
	var material: ShaderMaterial
	if source is ShaderMaterial:
		material = source.duplicate()
	else:
		material = converted(source if source else StandardMaterial3D.new())
	material.set_shader_parameter("lightmap", pages[int(region.page)])
	material.set_shader_parameter("lightmap_energy", exposure)
	material.set_shader_parameter(
		"lightmap_region", Vector4(region.scale[0], region.scale[1], region.bias[0], region.bias[1])
	)
	return material


func converted(source: BaseMaterial3D) -> ShaderMaterial:
	var masked := source.transparency == BaseMaterial3D.TRANSPARENCY_ALPHA_SCISSOR
	var material := ShaderMaterial.new()
	material.resource_name = source.resource_name
	material.shader = shader_for({
		"colored": source.vertex_color_use_as_albedo,
		"masked": masked,
		"blended": source.transparency != BaseMaterial3D.TRANSPARENCY_DISABLED and not masked,
		"bumpy": source.normal_enabled,
		"two_sided": source.cull_mode == BaseMaterial3D.CULL_DISABLED,
	})
	var adds := source.emission_operator == BaseMaterial3D.EMISSION_OP_ADD
	var scale := source.uv1_scale
	var values := {
		"albedo": source.albedo_color,
		"texture_albedo": source.albedo_texture,
		"emission": Color.WHITE if source.emission_texture and adds else source.emission,
		"texture_emission": source.emission_texture,
		"emission_energy": float(source.emission_enabled) * source.emission_energy_multiplier * exposure,
		"texture_normal": source.normal_texture,
		"roughness": source.roughness,
		"metallic": 0.0 if source.metallic_texture else source.metallic,
		"alpha_cutoff": source.alpha_scissor_threshold,
		"uv_region": Vector4(scale.x, scale.y, source.uv1_offset.x, source.uv1_offset.y),
	}
	for name in values:
		material.set_shader_parameter(name, values[name])
	return material


func shader_for(features: Dictionary) -> Shader:
	var key := str(features)
	if not shaders.has(key):
		var beside: String = get_script().resource_path.get_base_dir()
		var code: String = load(beside.path_join("godot4_lightmap.gdshader")).code
		for feature in features:
			if features[feature]:
				code = code.replace("//if %s: " % feature, "")
		if features.two_sided:
			code = code.replace("render_mode ", "render_mode cull_disabled, ")
		shaders[key] = Shader.new()
		shaders[key].code = code
	return shaders[key]


# Light that is in the lightmap must not shine a second time.
func adjust_light(node: Light3D, light: Dictionary) -> void:
	if light.bake == "full":
		node.light_energy = 0.0
		node.visible = node.get_child_count() > 1
		return
	node.light_energy = light.intensity * exposure / PI
	# Falls off with the square of the distance.
	node.set_param(Light3D.PARAM_ATTENUATION, 2.0)
