# Saves a plane with a UV2 as res://unwrapped.tres.
extends SceneTree


func _init() -> void:
	var arrays := PlaneMesh.new().get_mesh_arrays()
	arrays[Mesh.ARRAY_TEX_UV2] = arrays[Mesh.ARRAY_TEX_UV]
	var mesh := ArrayMesh.new()
	mesh.add_surface_from_arrays(Mesh.PRIMITIVE_TRIANGLES, arrays)
	quit(ResourceSaver.save("res://unwrapped.tres", mesh))
