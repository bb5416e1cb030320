extends Node3D
## Puts the player at the level's start, and suits the sun to the renderer.

const _USUAL_FACING := 0.7


func _ready() -> void:
	$player.global_transform = $level/start.global_transform.translated(Vector3.UP * 0.2)
	$player.home = $player.global_position
	if RenderingServer.get_current_rendering_method() == "gl_compatibility" and $sun.shadow_enabled:
		_dim_sun($sun, $environment.environment)


## That renderer adds a light with shadows in a second pass, and in sRGB, where it counts for too much.
func _dim_sun(sun: DirectionalLight3D, environment: Environment) -> void:
	var ambient := environment.ambient_light_color.srgb_to_linear() * environment.ambient_light_energy
	var direct := sun.light_color.srgb_to_linear() * sun.light_energy * _USUAL_FACING
	for channel in 3:
		direct[channel] = pow(pow(ambient[channel] + direct[channel], 1 / 2.2) - pow(ambient[channel], 1 / 2.2), 2.2)
	sun.light_energy = maxf(maxf(direct.r, direct.g), maxf(direct.b, 1e-6)) / _USUAL_FACING
	sun.light_color = Color(direct / _USUAL_FACING / sun.light_energy, 1.0).linear_to_srgb()
