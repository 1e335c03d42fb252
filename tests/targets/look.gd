# Shows res://level/scene.glb from above, and writes the picture's RGBA bytes to res://pixels.
# A light named on the command line is hidden first.
extends SceneTree


func _initialize() -> void:
	var level: Node = load("res://level/scene.glb").instance()
	root.add_child(level)
	var hidden := level.find_node(OS.get_cmdline_args()[-1])
	if hidden:
		hidden.visible = false
	var camera := Camera.new()
	camera.set_orthogonal(8, 1, 20)
	camera.transform = Transform(Basis(Vector3.LEFT, PI / 2), Vector3(0, 10, 0))
	camera.environment = Environment.new()
	camera.environment.ambient_light_color = Color.gray
	root.add_child(camera)
	camera.current = true
	for _frame in 3:
		yield(VisualServer, "frame_post_draw")
	var image := root.get_texture().get_data()
	image.flip_y()
	image.convert(Image.FORMAT_RGBA8)
	var file := File.new()
	file.open("res://pixels", File.WRITE)
	file.store_buffer(image.get_data())
	file.close()
	print("probes: ", level.get_meta("probe_file"))
	quit()
