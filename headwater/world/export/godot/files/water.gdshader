// The surface of rivers, lakes and the sea. UV is the flow along x and z. UV2 is the foam, with 4 added on a fall; and the depth.
shader_type spatial;
render_mode cull_disabled, specular_disabled, depth_draw_never;

#include "shared.gdshaderinc"

uniform vec3 mirrored_color = vec3(0.2, 0.36, 0.62); // the sky that it shows, as a surface in daylight

varying vec3 at;
varying vec2 churn_and_falling;

void vertex() {
	at = (MODEL_MATRIX * vec4(VERTEX, 1.0)).xyz + shift;
	float falling = step(3.5, UV2.x);
	churn_and_falling = vec2(UV2.x - 4.0 * falling, falling);
}

// Flow-mapped noise. Two copies cross-fade, each restarting while the other shows.
vec4 drifting(vec2 place, vec2 flow, float size, float now) {
	float phase = fract(now / 2.0);
	float fade = abs(2.0 * phase - 1.0);
	vec4 a = texture(mottle, (place - flow * phase * 2.0) / size + now / 256.0) - 0.5;
	vec4 b = texture(mottle, (place - flow * fract(phase + 0.5) * 2.0) / size + 0.5 - now / 256.0) - 0.5;
	return mix(a, b, fade) * inversesqrt(1.0 - 2.0 * fade * (1.0 - fade));
}

void fragment() {
	float churn = churn_and_falling.x;
	float falling = step(0.5, churn_and_falling.y);
	vec2 flow = UV * (0.9 + 1.6 * min(churn, 1.0));
	vec4 waves = 0.75 * drifting(at.xz, flow, 16.0, TIME) + 0.55 * drifting(at.xz, flow, 4.0, TIME);
	float streak = texture(mottle, vec2((abs(UV.x) > abs(UV.y) ? at.z : at.x) / 8.0, at.y / 64.0 + TIME / 8.0)).r;
	float foam = smoothstep(0.0, 0.14 + 0.1 * churn, churn * 0.4 - 0.37 + waves.b + 0.11 * length(UV));
	foam = mix(foam * (0.25 + 0.6 * smoothstep(0.0, 0.5, churn)), 0.35 + 0.6 * smoothstep(0.34, 0.62, streak), falling);
	vec2 ripple = waves.rg * (0.5 + length(UV)) + 0.7 * (texture(mottle, at.xz / 64.0 + TIME / 200.0).gb - 0.5);
	vec3 normal = normalize(mat3(VIEW_MATRIX) * vec3(ripple.x, 1.3, ripple.y));
	float grazing = pow(1.0 - abs(dot(normal, VIEW)), 2.0);
	ALBEDO = shown(mix(mirrored_color, vec3(0.8), foam));
	ALPHA = mix(0.06 + 0.5 * grazing * grazing + 0.1 * grazing, 1.0, foam) * step(0.0, UV2.y);
	NORMAL = normal;
	ROUGHNESS = 1.0;
}

void light() {
	float glint = smoothstep(0.994, 1.0, dot(reflect(-VIEW, NORMAL), LIGHT));
	DIFFUSE_LIGHT += (0.6 * toon(dot(NORMAL, LIGHT)) + 12.0 * glint) * ATTENUATION * LIGHT_COLOR / PI;
}
