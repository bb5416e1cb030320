// Trees, rocks and buildings. UV is the metres of sway, and how far the tint applies. CUSTOM0 is leafy, bark, stone and glow.
// An instance's custom data is its tint and its reach.
shader_type spatial;
render_mode cull_disabled, specular_disabled;

#include "shared.gdshaderinc"

uniform float windows_lit : hint_range(0.0, 1.0) = 0.0; // raise it at night

varying vec3 albedo;
varying vec3 local;
varying vec3 facing;
varying vec4 traits;

void vertex() {
	vec3 root = MODEL_MATRIX[3].xyz;
	bool is_scattered = INSTANCE_CUSTOM.a > 0.0;
	albedo = linear(COLOR.rgb * mix(vec3(1.0), INSTANCE_CUSTOM.rgb, is_scattered ? UV.y : 0.0));
	local = VERTEX;
	traits = CUSTOM0;
	float push = wind(root + shift, root.x + dot(VERTEX, vec3(0.9, 0.5, 0.7)), TIME);
	VERTEX += normalize(DOWNWIND * mat3(MODEL_MATRIX) + 1e-6) * push * UV.x;
	if (is_scattered) {
		VERTEX *= fading(0.8, 1.0, distance(root, MAIN_CAM_INV_VIEW_MATRIX[3].xyz) / INSTANCE_CUSTOM.a);
	}
	facing = mat3(MODELVIEW_MATRIX) * NORMAL;
}

void fragment() {
	vec3 at = local * mix(vec3(0.3), vec3(1.1, 0.09, 1.1), traits.y);
	vec4 grain = texture(mottle, vec2(at.x + 0.4 * at.z, at.y)) + texture(mottle, vec2(at.z - 0.4 * at.x, at.y + 0.6 * at.x) + 0.5) - 1.0;
	float furrow = smoothstep(0.0, 0.16, abs(grain.r));
	ALBEDO = shown(albedo * (1.0 + traits.y * (0.6 * furrow - 0.42 + 0.4 * grain.g) + traits.z * 0.35 * grain.g));
	EMISSION = shown(vec3(1.0, 0.5, 0.13) * traits.w * windows_lit);
	NORMAL = normalize(facing); // a leaf is lit as its crown is, from either side
	ROUGHNESS = 1.0;
}

void light() {
	float direct = 0.95 * smoothstep(-0.15 - 0.25 * traits.x, 0.95, dot(NORMAL, LIGHT));
	// Leaves shade each other only in part.
	float reaching = LIGHT_IS_DIRECTIONAL ? mix(ATTENUATION, 1.0, 0.45 * traits.x) : ATTENUATION;
	DIFFUSE_LIGHT += direct * reaching * LIGHT_COLOR / PI;
}
