extends SceneTree
## Does the task in job.json to an export's play.tscn, and prints the answer.

var job: Dictionary = JSON.parse_string(FileAccess.get_file_as_string("res://job.json"))
var play: Node3D
var level: Node3D
var player: CharacterBody3D
var loading_ms: int


func _initialize() -> void:
	var began := Time.get_ticks_msec()
	play = load("res://play.tscn").instantiate()
	level = play.get_node("level")
	player = play.get_node("player")
	root.add_child(play)
	await process_frame
	loading_ms = Time.get_ticks_msec() - began
	await physics_frame
	print("ANSWER", JSON.stringify(await call(job.task), "", true, true))
	quit()


func explore() -> Dictionary:
	var heights: Array = job.rays.map(func(at): return _ground_under(at[0], at[1]))
	var map := play.get_world_3d().navigation_map
	while not NavigationServer3D.map_get_iteration_id(map) or NavigationServer3D.map_get_closest_point_owner(map, Vector3.ZERO) == RID():
		await physics_frame
	var mesh: NavigationMesh = level.get_node("terrain/navigation").navigation_mesh
	var ends := _farthest_connected(mesh)
	var path := NavigationServer3D.map_get_path(map, ends[0], ends[1], true)
	var answer := {"heights": heights, "trunk": _trunk_distance(), "polygons": mesh.get_polygon_count()}
	var length: float = range(1, path.size()).reduce(func(sum, n): return sum + path[n].distance_to(path[n - 1]), 0.0)
	answer.merge({"length": length, "short": path[-1].distance_to(ends[1])})
	answer.merge(await _walk(map, ends))
	return answer


## Changes level.tscn as the editor would.
func finish() -> Dictionary:
	var own: Node3D = load("res://level.tscn").instantiate(PackedScene.GEN_EDIT_STATE_MAIN)
	var id: int = level.nearest_prop(_vector(job.tree))
	own.get_node(job.house).position += Vector3(3, 0.5, 0)
	own.get_node("landmarks").visible = false
	own.hidden_props = PackedInt64Array([id])
	var packed := PackedScene.new()
	packed.pack(own)
	ResourceSaver.save(packed, "res://level.tscn")
	own.free()
	return {"id": str(id)}


func inspect() -> Dictionary:
	var hidden := []
	var custom := 0.0
	for batch: MultiMeshInstance3D in level.find_children("*", "MultiMeshInstance3D", true, false):
		var buffer := batch.multimesh.buffer
		for n in batch.multimesh.instance_count:
			if buffer[20 * n + 5] == 0:
				hidden.append(str(batch.get_meta("ids")[n]))
			for entry in range(12, 20):
				custom += buffer[20 * n + entry]
	var house: Vector3 = level.get_node(job.house).global_position
	var is_solid := not _ray(house + Vector3.UP * 30, house, "/landmarks/").is_empty()
	return {"solid": is_solid, "house": [house.x, house.y, house.z], "hidden": hidden, "custom": custom, "trunk": _trunk_distance()}


func pictures() -> Dictionary:
	var camera: Camera3D = player.get_node("camera")
	var answer := {"calls": [], "triangles": [], "loading_ms": loading_ms}
	player.set_physics_process(false)
	for n: int in job.views.size():
		camera.look_at_from_position(_vector(job.views[n][0]), _vector(job.views[n][1]))
		for frame in 2:
			await RenderingServer.frame_post_draw
		root.get_texture().get_image().save_png("res://view%d.png" % n)
		answer.calls.append(RenderingServer.get_rendering_info(RenderingServer.RENDERING_INFO_TOTAL_DRAW_CALLS_IN_FRAME))
		answer.triangles.append(RenderingServer.get_rendering_info(RenderingServer.RENDERING_INFO_TOTAL_PRIMITIVES_IN_FRAME))
	return answer


## Drops the player at each place in a bake.
func stream() -> Array:
	var visits := []
	level.distance = job.distance
	for place: Array in job.places:
		player.global_position = _vector(place) + Vector3.UP
		for frame in 60:
			await physics_frame
		var tiles := level.get_children().map(func(each): return str(each.name)).filter(func(each): return each.begins_with("tile"))
		visits.append({"tiles": tiles, "stands": player.is_on_floor(), "height": _ground_under(place[0], place[2])})
	return visits


func _vector(numbers: Array) -> Vector3:
	return Vector3(numbers[0], numbers[1], numbers[2])


func _ray(from: Vector3, to: Vector3, group: String) -> Dictionary:
	var query := PhysicsRayQueryParameters3D.create(from, to)
	while true:
		var hit := play.get_world_3d().direct_space_state.intersect_ray(query)
		if not hit or group in str(hit.collider.get_path()):
			return hit
		query.exclude = query.exclude + [hit.rid]
	return {}


func _ground_under(x: float, z: float) -> Variant:
	var hit := _ray(Vector3(x, job.top, z), Vector3(x, -200, z), "/ground/")
	return hit.position.y if hit else null


func _trunk_distance() -> Variant:
	var at := _vector(job.tree) + Vector3.UP
	var hit := _ray(at + Vector3.LEFT * 1.5, at, "/trunks")
	return hit.position.distance_to(at) if hit else null


## Returns the middles of two polygons of the largest connected part, with the most others between them.
func _farthest_connected(mesh: NavigationMesh) -> Array:
	var vertices := mesh.vertices
	var owners := {}
	for n in mesh.get_polygon_count():
		var ring := mesh.get_polygon(n)
		for corner in ring.size():
			owners[Vector2i(ring[corner - 1], ring[corner])] = n
	var reached := func(first: int) -> Array:
		var order := [first]
		var seen := {first: true}
		for n: int in order:
			var ring := mesh.get_polygon(n)
			for corner in ring.size():
				var other: int = owners.get(Vector2i(ring[corner], ring[corner - 1]), first)
				if other not in seen:
					seen[other] = true
					order.append(other)
		return order
	var largest := []
	for n in range(0, mesh.get_polygon_count(), 97):
		var part: Array = [] if n in largest else reached.call(n)
		largest = part if part.size() > largest.size() else largest
	return [largest[-1], reached.call(largest[-1])[-1]].map(func(n):
		var ring := Array(mesh.get_polygon(n))
		return ring.reduce(func(sum, each): return sum + vertices[each], Vector3.ZERO) / ring.size())


## Walks from the start to each end in turn, stepping aside when a trunk is in the way.
func _walk(map: RID, ends: Array) -> Dictionary:
	var walked := 0.0
	var trail := []
	var frames := 0
	for goal: Vector3 in ends + ends + ends:
		for corner in NavigationServer3D.map_get_path(map, player.global_position, goal, true):
			var aside := 0
			while walked < job.walk and frames < 20000:
				var before := player.global_position
				var way := (corner - before) * Vector3(1, 0, 1)
				if way.length() < 0.8:
					break
				player.wish = way.normalized().rotated(Vector3.UP, 1.6 * signi(aside))
				await physics_frame
				var step := ((player.global_position - before) * Vector3(1, 0, 1)).length()
				aside = [20, -20].pick_random() if step < 0.01 else aside - signi(aside)
				walked += step
				frames += 1
				trail.append([player.global_position.x, player.global_position.y, player.global_position.z])
	return {"walked": walked, "trail": trail}
