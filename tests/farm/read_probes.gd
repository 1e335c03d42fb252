# Reads level.probe by the manual's table, and prints the probe nearest to each of two points.
extends SceneTree

var file = File.new()


func read_vector():
	var x = file.get_float()
	var y = file.get_float()
	return Vector3(x, y, file.get_float())


func _init():
	file.open("res://level.probe", File.READ)
	var found = {"magic": file.get_buffer(4).get_string_from_ascii(), "version": file.get_16()}
	var counts = [file.get_16(), file.get_16(), file.get_16()]
	var first = read_vector()
	var spacing = read_vector()
	var lights = []
	for _light in file.get_16():
		var type = file.get_8()
		var position = read_vector()
		file.get_buffer(36)
		lights.append({"type": type, "position": [position.x, position.y, position.z]})
	var probes = []
	for _probe in counts[0] * counts[1] * counts[2]:
		var listed = []
		for _entry in file.get_8():
			listed.append(lights[file.get_8()])
		probes.append({"lights": listed})
	for probe in probes:
		probe["indirect"] = [file.get_8(), file.get_8(), file.get_8()]
		for _entry in probe["lights"]:
			file.get_8()
	found["left"] = file.get_len() - file.get_position()
	var points = {"lit": Vector3(-2, 1, 1), "sealed": Vector3(2, 1, 1)}
	for room in points:
		var at = ((points[room] - first) / spacing).round()
		found[room] = probes[int(at.x + counts[0] * (at.y + counts[1] * at.z))]
	print("found ", JSON.print(found))
	quit()
