# An editor plugin that ends the editor once it has imported the project's files.
tool
extends EditorPlugin


func _enter_tree() -> void:
	get_editor_interface().get_resource_filesystem().connect("sources_changed", self, "finish")


func finish(_exist: bool) -> void:
	get_tree().quit()
