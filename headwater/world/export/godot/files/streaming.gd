extends Node3D
## Loads a bake's tiles round a node, on threads, and shows a coarse stand-in for each of the rest.

## The node to load them round. With none, it is the camera.
@export var target: Node3D
## Tiles within this many metres are loaded, and they are freed a third further out.
@export var distance := 500.0
## The ids of the props to hide, in each tile as it is loaded.
@export var hidden_props := PackedInt64Array()

var _loaded := {}
var _pending := {}

@onready var _folder: String = get_script().resource_path.get_base_dir().get_base_dir()
@onready var _stand_ins := $horizon/tiles.get_children()


func _physics_process(_delta: float) -> void:
	var centre: Node3D = target if target else get_viewport().get_camera_3d()
	if not centre:
		return
	var at := to_local(centre.global_position)
	for stand_in: MeshInstance3D in _stand_ins:
		var box := stand_in.get_aabb()
		var gap := Vector2(maxf(box.position.x - at.x, at.x - box.end.x), maxf(box.position.z - at.z, at.z - box.end.z)).maxf(0).length()
		if stand_in in _loaded:
			if gap > distance * 4 / 3:
				_loaded[stand_in].queue_free()
				_loaded.erase(stand_in)
				stand_in.show()
			continue
		if gap < distance and stand_in not in _pending:
			_pending[stand_in] = _path_of(stand_in.name)
			ResourceLoader.load_threaded_request(_pending[stand_in])
		# It waits for a tile that is underfoot, so that nobody falls through.
		if stand_in in _pending and (gap < 4 or ResourceLoader.load_threaded_get_status(_pending[stand_in]) != ResourceLoader.THREAD_LOAD_IN_PROGRESS):
			_add(stand_in)


func _exit_tree() -> void:
	for path: String in _pending.values():
		ResourceLoader.load_threaded_get(path)
	_pending.clear()


## An artist's scene that inherits a tile is loaded in its place.
func _path_of(tile: String) -> String:
	var own := _folder.path_join(tile + ".level.tscn")
	return own if ResourceLoader.exists(own) else _folder.path_join(tile + ".tscn")


func _add(stand_in: MeshInstance3D) -> void:
	var tile: Node3D = ResourceLoader.load_threaded_get(_pending[stand_in]).instantiate()
	tile.hidden_props += hidden_props
	add_child(tile)
	stand_in.hide()
	_loaded[stand_in] = tile
	_pending.erase(stand_in)
