@tool
extends Node3D
## The root of a generated scene. It hides the props that are listed, and gives the other trunks and boulders collision.

const _TRUNK_ROOTS := 1.0  # metres that a trunk goes on under its root, for slopes

## The ids of the props to hide. A prop keeps its id when the recipe changes elsewhere.
@export var hidden_props := PackedInt64Array():
	set(ids):
		hidden_props = ids
		if is_node_ready():
			_apply()
@export_tool_button("Hide the prop nearest to the picker") var _hide_button := hide_picked

var _batches: Array[Node] = []
var _applied := {}  # each batch's hidden instances, as it stands
var _whole := {}  # the MultiMesh of each that has some


func _ready() -> void:
	_batches = $props.find_children("*", "MultiMeshInstance3D", true, false).filter(func(each): return each.has_meta("ids"))
	_apply()
	if not Engine.is_editor_hint():
		# An inherited node cannot be deleted, so one that is hidden leaves the physics too.
		for thing: Node3D in $landmarks.get_children() + $models.get_children():
			if not (thing.visible and thing.get_parent().visible):
				thing.process_mode = PROCESS_MODE_DISABLED


## Returns the id of the prop that is nearest to a point, or -1. One that is hidden, or is grass, does not count.
func nearest_prop(point: Vector3) -> int:
	var found := -1
	var least := INF
	for batch: Node3D in _batches:
		var ids: PackedInt64Array = batch.get_meta("ids")
		var roots: PackedVector3Array = batch.get_meta("roots")
		var local := batch.to_local(point)
		for n in ids.size():
			if roots[n].distance_squared_to(local) < least and ids[n] not in hidden_props:
				found = ids[n]
				least = roots[n].distance_squared_to(local)
	return found


func hide_picked() -> void:
	var id := nearest_prop($picker.global_position)
	if id < 0:
		return
	hidden_props = hidden_props + PackedInt64Array([id])
	if Engine.is_editor_hint():
		Engine.get_singleton("EditorInterface").mark_scene_as_unsaved()


func _apply() -> void:
	for batch: MultiMeshInstance3D in _batches:
		var ids: PackedInt64Array = batch.get_meta("ids")
		var hidden := []
		for id in hidden_props:
			var n := ids.bsearch(id)
			if n < ids.size() and ids[n] == id:
				hidden.append(n)
		if _applied.get(batch) == hidden:
			continue
		_applied[batch] = hidden
		_hide(batch, hidden)
		if batch.has_meta("trunks") and not Engine.is_editor_hint():
			_add_trunks(batch, hidden)


func _hide(batch: MultiMeshInstance3D, hidden: Array) -> void:
	if hidden.is_empty() and batch not in _whole:
		return
	var whole: MultiMesh = _whole.get_or_add(batch, batch.multimesh)
	var buffer := whole.buffer
	for n: int in hidden:
		for entry in [0, 1, 2, 4, 5, 6, 8, 9, 10]:  # its basis, which shrinks it to nothing
			buffer[20 * n + entry] = 0.0
	batch.multimesh = whole.duplicate()
	batch.multimesh.buffer = buffer


func _add_trunks(batch: Node3D, hidden: Array) -> void:
	if batch.has_node("trunks"):
		batch.get_node("trunks").free()
	var body := StaticBody3D.new()
	var roots: PackedVector3Array = batch.get_meta("roots")
	var sizes: PackedFloat32Array = batch.get_meta("trunks")
	for n in roots.size():
		if n not in hidden:
			var shape := CylinderShape3D.new()
			shape.radius = sizes[2 * n]
			shape.height = sizes[2 * n + 1] + _TRUNK_ROOTS
			var holder := body.create_shape_owner(body)
			body.shape_owner_add_shape(holder, shape)
			body.shape_owner_set_transform(holder, Transform3D(Basis(), roots[n] + Vector3.UP * (shape.height / 2 - _TRUNK_ROOTS)))
	body.name = "trunks"
	batch.add_child(body)
