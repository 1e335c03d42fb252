# Writes a Godot 3 scene as a .glb for bakefarm. Unlike Godot's own export, it keeps the albedo
# texture and the emission of ShaderMaterials, by the names that LLightmap reads.
#
#   godot3 --path PROJECT -s res://godot3_export.gd res://Level.tscn /tmp/level.glb
#
# This file is under the MIT licence, and is yours to change.
extends SceneTree

# A lamp's falloff is not physical in Godot 3. It is matched at this share of its range.
const MATCHED_AT := 0.25
const FLOAT := 5126
const UNSIGNED_INT := 5125

var gltf := {}
var binary := StreamPeerBuffer.new()
var lights := []
var numbers := {}  # of the meshes, materials and textures that are written


func _init() -> void:
	var arguments := Array(OS.get_cmdline_args())
	var target: String = arguments.pop_back()
	var source: String = arguments.pop_back()
	if not target.ends_with(".glb") or not ResourceLoader.exists(source, "PackedScene"):
		printerr("usage: godot3 --path PROJECT -s godot3_export.gd res://SCENE.tscn FILE.glb")
		quit(2)
		return
	var level: Node = load(source).instance()
	gltf.asset = {"version": "2.0", "generator": "bakefarm's export for Godot 3"}
	gltf.scene = add("scenes", {"nodes": [add_node(level)]})
	level.free()
	gltf.extensionsUsed = ["KHR_materials_emissive_strength"]
	if lights:
		gltf.extensionsUsed.append("KHR_lights_punctual")
		gltf.extensions = {"KHR_lights_punctual": {"lights": lights}}
	var saved := save(target)
	if not saved:
		printerr("%s cannot be written" % target)
	quit(0 if saved else 1)


func add(kind: String, item: Dictionary) -> int:
	if not gltf.has(kind):
		gltf[kind] = []
	gltf[kind].append(item)
	return gltf[kind].size() - 1


func add_node(node: Node) -> int:
	var entry := {"name": node.name}
	if node is Spatial:
		var place: Transform = node.transform
		entry.matrix = []
		for column in [place.basis.x, place.basis.y, place.basis.z, place.origin]:
			entry.matrix += [column.x, column.y, column.z, 0]
		entry.matrix[15] = 1
	if node is MeshInstance and node.mesh and add_mesh(node) >= 0:
		entry.mesh = add_mesh(node)
		if node.cast_shadow == GeometryInstance.SHADOW_CASTING_SETTING_OFF:
			gltf.meshes[entry.mesh].extras = {"shadows": false}
	elif node is Light:
		entry.extensions = {"KHR_lights_punctual": {"light": add_light(node)}}
	var children := []
	for child in node.get_children():
		if child.get("visible") != false and not child is CanvasItem:
			children.append(add_node(child))
	if children:
		entry.children = children
	return add("nodes", entry)


# Gives -1 for a mesh with no triangles.
func add_mesh(node: MeshInstance) -> int:
	var materials := []
	for surface in node.mesh.get_surface_count():
		var material := node.material_override
		material = material if material else node.get_surface_material(surface)
		materials.append(material if material else node.mesh.surface_get_material(surface))
	var key := str([node.mesh, materials, node.cast_shadow])
	if not numbers.has(key):
		var primitives := []
		for surface in materials.size():
			var mesh := node.mesh
			if not mesh is ArrayMesh or mesh.surface_get_primitive_type(surface) == Mesh.PRIMITIVE_TRIANGLES:
				primitives.append(primitive_of(mesh.surface_get_arrays(surface), materials[surface]))
		numbers[key] = add("meshes", {"primitives": primitives}) if primitives else -1
	return numbers[key]


func primitive_of(arrays: Array, material: Material) -> Dictionary:
	var attributes := {"POSITION": add_vectors(arrays[Mesh.ARRAY_VERTEX], 3)}
	var box := AABB(arrays[Mesh.ARRAY_VERTEX][0], Vector3.ZERO)
	var high := box.position
	for vertex in arrays[Mesh.ARRAY_VERTEX]:
		box = box.expand(vertex)
		high = Vector3(max(high.x, vertex.x), max(high.y, vertex.y), max(high.z, vertex.z))
	gltf.accessors.back().min = [box.position.x, box.position.y, box.position.z]
	gltf.accessors.back().max = [high.x, high.y, high.z]
	if arrays[Mesh.ARRAY_NORMAL]:
		var normals := []
		for normal in arrays[Mesh.ARRAY_NORMAL]:
			normals.append(normal.normalized())
		attributes.NORMAL = add_vectors(normals, 3)
	if arrays[Mesh.ARRAY_TEX_UV2]:
		attributes.TEXCOORD_1 = add_vectors(arrays[Mesh.ARRAY_TEX_UV2], 2)
		attributes.TEXCOORD_0 = attributes.TEXCOORD_1
	if arrays[Mesh.ARRAY_TEX_UV]:
		var uvs := []
		for uv in arrays[Mesh.ARRAY_TEX_UV]:
			if material is SpatialMaterial:
				var moved: Vector3 = Vector3(uv.x, uv.y, 0) * material.uv1_scale + material.uv1_offset
				uv = Vector2(moved.x, moved.y)
			uvs.append(uv)
		attributes.TEXCOORD_0 = add_vectors(uvs, 2)
	var corners = arrays[Mesh.ARRAY_INDEX]
	if not corners:
		corners = range(arrays[Mesh.ARRAY_VERTEX].size())
	var start := binary.get_position()
	# Godot's front faces are clockwise.
	for i in corners.size():
		binary.put_u32(corners[i + [0, 1, -1][i % 3]])
	return {
		"attributes": attributes,
		"indices": add_accessor(start, corners.size(), UNSIGNED_INT, "SCALAR"),
		"material": add_material(material),
	}


func add_vectors(vectors, components: int) -> int:
	var start := binary.get_position()
	for vector in vectors:
		for i in components:
			binary.put_float(vector[i])
	return add_accessor(start, vectors.size(), FLOAT, "VEC%d" % components)


func add_accessor(start: int, count: int, component: int, type: String) -> int:
	var view := add_view(start)
	return add("accessors", {"bufferView": view, "count": count, "componentType": component, "type": type})


func add_view(start: int) -> int:
	var view := {"buffer": 0, "byteOffset": start, "byteLength": binary.get_position() - start}
	while binary.get_position() % 4:
		binary.put_u8(0)
	return add("bufferViews", view)


func add_material(material: Material) -> int:
	if not numbers.has(material):
		numbers[material] = add("materials", material_of(look_of(material)))
	return numbers[material]


# Any material as a SpatialMaterial that reflects and emits the same light.
func look_of(material: Material) -> SpatialMaterial:
	if material is SpatialMaterial:
		return material as SpatialMaterial
	var look := SpatialMaterial.new()
	if not material is ShaderMaterial or not material.shader:
		return look
	look.resource_name = name_of(material)
	look.albedo_texture = material.get_shader_param("texture_albedo")
	look.albedo_color = parameter(material, "albedo", Color.white)
	look.emission_enabled = true
	# LLightmap's `emission` is a number. In a converted SpatialMaterial it is a colour.
	if material.get_shader_param("emission") is Color:
		look.emission = material.get_shader_param("emission")
		look.emission_energy = parameter(material, "emission_energy", 1.0)
	else:
		look.emission = parameter(material, "emission_color", Color.white)
		look.emission_energy = parameter(material, "emission", 0.0)
	if "cull_disabled" in material.shader.code:
		look.params_cull_mode = SpatialMaterial.CULL_DISABLED
	look.params_use_alpha_scissor = "discard" in material.shader.code or "ALPHA_SCISSOR" in material.shader.code
	look.params_alpha_scissor_threshold = 0.5
	look.flags_transparent = "ALPHA =" in material.shader.code
	return look


func parameter(material: ShaderMaterial, name: String, fallback):
	var value = material.get_shader_param(name)
	return value if typeof(value) == typeof(fallback) else fallback


func name_of(material: Material) -> String:
	if material.resource_name:
		return material.resource_name
	return "%s %d" % [material.resource_path.get_file().get_basename(), numbers.size()]


func material_of(look: SpatialMaterial) -> Dictionary:
	var base := {
		"baseColorFactor": linear(look.albedo_color) + [look.albedo_color.a],
		"metallicFactor": look.metallic,
		"roughnessFactor": look.roughness,
	}
	var entry := {
		"name": name_of(look),
		"pbrMetallicRoughness": base,
		"doubleSided": look.params_cull_mode == SpatialMaterial.CULL_DISABLED,
	}
	if add_texture(look.albedo_texture) >= 0:
		base.baseColorTexture = {"index": add_texture(look.albedo_texture)}
	if look.params_use_alpha_scissor:
		entry.alphaMode = "MASK"
		entry.alphaCutoff = look.params_alpha_scissor_threshold
	elif look.flags_transparent:
		entry.alphaMode = "BLEND"
	if look.emission_enabled and look.emission_energy > 0:
		entry.emissiveFactor = linear(look.emission)
		entry.extensions = {"KHR_materials_emissive_strength": {"emissiveStrength": look.emission_energy}}
		if add_texture(look.emission_texture) >= 0:
			entry.emissiveTexture = {"index": add_texture(look.emission_texture)}
			if look.emission_operator == SpatialMaterial.EMISSION_OP_ADD:
				entry.emissiveFactor = [1, 1, 1]
	return entry


# Gives -1 for no texture, and for one whose pixels cannot be read.
func add_texture(texture: Texture) -> int:
	if not texture:
		return -1
	if not numbers.has(texture):
		numbers[texture] = -1
		var image := texture.get_data()
		if not image or (image.is_compressed() and image.decompress() != OK):
			printerr("The texture %s cannot be read, and is left out" % texture.resource_path)
			return -1
		image.clear_mipmaps()
		image.convert(Image.FORMAT_RGBA8)
		var start := binary.get_position()
		binary.put_data(image.save_png_to_buffer())
		var source := add("images", {"bufferView": add_view(start), "mimeType": "image/png"})
		numbers[texture] = add("textures", {"source": source})
	return numbers[texture]


# A sun of energy 1 shows a white floor as white, which takes pi lux.
func add_light(node: Light) -> int:
	var light := {"name": node.name, "type": "directional", "color": linear(node.light_color)}
	light.intensity = 0.0 if node.light_negative else PI * node.light_energy
	if not node is DirectionalLight:
		light.type = "point"
		light["range"] = node.get_param(Light.PARAM_RANGE)
		var falloff := pow(1 - MATCHED_AT, node.get_param(Light.PARAM_ATTENUATION))
		light.intensity *= falloff * pow(MATCHED_AT * light["range"], 2)
	if node is SpotLight:
		light.type = "spot"
		var outer := deg2rad(clamp(node.spot_angle, 0.01, 89.99))
		light.spot = {"innerConeAngle": outer / 2, "outerConeAngle": outer}
	if node.light_bake_mode == Light.BAKE_DISABLED:
		light.extras = {"bake": "none"}
	lights.append(light)
	return lights.size() - 1


func linear(color: Color) -> Array:
	var channels := []
	for value in [color.r, color.g, color.b]:
		channels.append(min(value / 12.92 if value < 0.04045 else pow((value + 0.055) / 1.055, 2.4), 1))
	return channels


func save(path: String) -> bool:
	add("buffers", {"byteLength": binary.get_size()})
	var text := to_json(gltf).to_utf8()
	while text.size() % 4:
		text.append(ord(" "))
	var file := File.new()
	if file.open(path, File.WRITE) != OK:
		return false
	for word in [0x46546C67, 2, 28 + text.size() + binary.get_size(), text.size(), 0x4E4F534A]:
		file.store_32(word)
	file.store_buffer(text)
	file.store_32(binary.get_size())
	file.store_32(0x004E4942)
	file.store_buffer(binary.data_array)
	file.close()
	return true
