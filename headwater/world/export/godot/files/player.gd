extends CharacterBody3D
## A walker with Headwater's limits. W A S D walks, Shift runs, Space jumps, a click takes the mouse and Escape frees it.

const _GRAVITY := 20.0
const _STEP := 0.5
const _LONGEST_FALL := 90.0  # metres a second, at which it has left the land

@export var speed := 4.5
## A direction in the world to walk in, for scripts. It is added to that of the keys.
var wish := Vector3.ZERO
## Where it goes back to, if it falls off the land.
var home := Vector3.ZERO


func _ready() -> void:
	floor_max_angle = deg_to_rad(48)
	floor_snap_length = _STEP


func _unhandled_input(event: InputEvent) -> void:
	if event is InputEventMouseButton and event.pressed:
		Input.mouse_mode = Input.MOUSE_MODE_CAPTURED
	elif event.is_action_pressed("ui_cancel"):
		Input.mouse_mode = Input.MOUSE_MODE_VISIBLE
	elif event is InputEventMouseMotion and Input.mouse_mode == Input.MOUSE_MODE_CAPTURED:
		rotate_y(-event.relative.x * 0.002)
		$camera.rotation.x = clampf($camera.rotation.x - event.relative.y * 0.002, -1.55, 1.55)


func _physics_process(delta: float) -> void:
	var keys := Vector3(_held(KEY_D) - _held(KEY_A), 0, _held(KEY_S) - _held(KEY_W))
	var move := (global_basis * keys + wish).limit_length(1) * speed * (1 + 1.2 * _held(KEY_SHIFT))
	var rise := sqrt(2 * _GRAVITY) * _held(KEY_SPACE) if is_on_floor() else velocity.y - _GRAVITY * delta
	velocity = Vector3(move.x, rise, move.z)
	if is_on_floor() and is_on_wall() and move:
		_step_up(move.normalized() * 0.4)
	move_and_slide()
	if velocity.y < -_LONGEST_FALL:
		global_position = home
		velocity = Vector3.ZERO


## Climbs a low step, if there is room over it and a floor on it.
func _step_up(ahead: Vector3) -> void:
	var raised := global_transform.translated(Vector3.UP * _STEP)
	var landing := KinematicCollision3D.new()
	if test_move(global_transform, Vector3.UP * _STEP) or test_move(raised, ahead):
		return
	if test_move(raised.translated(ahead), Vector3.DOWN * _STEP, landing) and landing.get_angle() < floor_max_angle:
		global_position += ahead + Vector3.UP * _STEP + landing.get_travel()


func _held(key: Key) -> float:
	return float(Input.is_physical_key_pressed(key))
