// Clumps of grass, lit like the ground at their roots. An instance's colour is the ground's normal and how open it is to
// the sky; its custom data is its tint and its reach. UV.x is the metres of sway.
shader_type spatial;
render_mode cull_disabled, specular_disabled;

#include "shared.gdshaderinc"

varying vec3 albedo;
varying vec3 facing;

void vertex() {
	vec3 at = (MODEL_MATRIX * vec4(VERTEX, 1.0)).xyz;
	float away = distance(at, MAIN_CAM_INV_VIEW_MATRIX[3].xyz) / INSTANCE_CUSTOM.a;
	float push = wind(at + shift, 9.0 * at.x, TIME);
	vec3 shading = mix(vec3(0.55, 0.62, 0.6), vec3(1.5, 1.36, 1.05) + 0.22 * push, clamp(VERTEX.y / 0.42, 0.0, 1.0));
	albedo = meadow(linear(INSTANCE_CUSTOM.rgb), textureLod(mottle, (at.xz + shift.xz) / 128.0, 0.0) - 0.5) * COLOR.a;
	albedo *= mix(vec3(1.0), shading, fading(0.25, 1.0, away));
	VERTEX += normalize(DOWNWIND * mat3(MODEL_MATRIX)) * push * UV.x;
	VERTEX.y *= fading(0.6, 1.0, away);
	facing = mat3(VIEW_MATRIX) * (2.0 * COLOR.rgb - 1.0);
}

void fragment() {
	ALBEDO = shown(albedo);
	NORMAL = normalize(facing);
	ROUGHNESS = 1.0;
}

void light() {
	DIFFUSE_LIGHT += toon(dot(NORMAL, LIGHT)) * ATTENUATION * LIGHT_COLOR / PI;
}
