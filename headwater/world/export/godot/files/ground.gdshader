// The ground's layers. COLOR is the grass, and how open it is to the sky. CUSTOM0 is earth, rock, sand and snow.
// CUSTOM1 is the colour of what grows there. UV is fresh water's depth, and path. UV2 is paving, and 1 on the horizon.
shader_type spatial;
render_mode cull_disabled, specular_disabled;

#include "shared.gdshaderinc"

uniform sampler2D facets : filter_linear_mipmap, repeat_enable;
uniform sampler2D strata : filter_linear_mipmap, repeat_enable;
uniform float sea_level;
uniform vec3 earth_color;
uniform vec3 rock_color;
uniform vec3 sand_color;
uniform vec3 snow_color;
uniform vec3 path_color;

varying vec3 at;
varying float sea_depth;
varying vec3 facing;
varying vec4 layers;
varying vec4 plants;

void vertex() {
	at = (MODEL_MATRIX * vec4(VERTEX, 1.0)).xyz + shift;
	sea_depth = sea_level - VERTEX.y;
	facing = NORMAL;
	layers = CUSTOM0;
	plants = CUSTOM1;
}

// A layer's coverage, with a ragged edge.
float covers(float weight, float ragged) {
	return smoothstep(0.43, 0.57, weight + ragged * min(4.0 * weight * (1.0 - weight), 1.0));
}

void fragment() {
	vec3 normal = normalize(facing);
	float range = length(VERTEX);
	float faces_x = step(abs(normal.z), abs(normal.x));
	vec2 upright = vec2(mix(at.x, at.z, faces_x), at.y);
	vec2 plane = normal.y > 0.55 ? at.xz : upright;
	vec4 fine = 0.8 * texture(mottle, plane / 8.0) + 0.5 * texture(mottle, plane / 2.0 + 0.3).abgr - 0.65;
	vec4 broad = texture(mottle, plane / 128.0) - 0.5;
	vec4 tussocks = texture(mottle, at.xz / 32.0) - 0.5;
	float ragged = 0.5 * fine.r + 0.9 * broad.g;

	float far = smoothstep(18.0, 70.0, range);
	float wood = smoothstep(0.3, 0.55, plants.a) * max(UV2.y, smoothstep(700.0, 1700.0, range));
	vec3 tint = mix(COLOR.rgb * (1.0 - far * plants.a) + far * plants.rgb, plants.rgb / max(plants.a, 0.01), wood);
	vec3 green = meadow(linear(tint), broad) * (1.0 + 0.36 * fine.g);
	green *= 1.0 + far * (0.3 * tussocks.g - vec3(0.26, 0.17, 0.1) * (smoothstep(0.02, 0.14, tussocks.r + 0.5 * broad.g) - 0.3));
	vec4 crowns = texture(facets, at.xz / 128.0);
	vec3 color = green * (0.72 + 0.28 * smoothstep(4.0, 45.0, range)) * mix(1.0, (0.55 + 0.8 * crowns.z) * (0.55 + 0.45 * crowns.a), wood);

	vec3 redness = mix(vec3(1.0), vec3(0.78, 0.4, 0.25), smoothstep(0.06, 0.26, COLOR.r - COLOR.g));
	color = mix(color, earth_color * (2.3 + 1.2 * fine.a), 0.8 * covers(layers.x, ragged));
	float sand = smoothstep(0.48, 0.52, layers.z / max(1.0 - layers.y, 0.02) + 0.2 * fine.r + 0.12 * broad.g);
	color = mix(color, sand_color * redness * (0.92 + 0.2 * fine.b + 0.2 * broad.b), sand);

	float blur = 0.36 * smoothstep(12.0, 90.0, range);
	color = mix(color, path_color * vec3(0.7, 0.64, 0.5) * (0.95 + 0.5 * fine.b + 0.5 * fine.a), smoothstep(0.4 - blur, 0.44 + 1.3 * blur, UV.y + 0.14 * fine.r));
	vec4 flag = texture(facets, at.xz / 8.0 + 0.006 * fine.rg);
	float laid = smoothstep(0.0, 0.05 + blur, UV.y * UV2.x - 0.44 - 0.17 * flag.x);
	color = mix(color, path_color * (0.8 + 0.36 * flag.z + 0.3 * fine.a), laid * smoothstep(0.1, 0.32, flag.w));

	float snow = covers(layers.w / max(1.0 - 0.9 * layers.y, 0.1), ragged);
	color = mix(color, snow_color * mix(vec3(0.5, 0.55, 0.64), vec3(0.8), smoothstep(600.0, 4000.0, range)), snow);

	float wall = step(normal.y, 0.1);
	float far_cliff = UV2.y * fading(0.6, 0.8, normal.y); // the horizon's vertices miss most faces
	float rock = max(covers(layers.y, ragged), max(wall, far_cliff));
	float loose = smoothstep(0.76, 0.84, abs(normal.y) + 0.22 * broad.r);
	vec4 large = texture(strata, (upright + vec2(0.0, 2.0 * broad.b)) / vec2(256.0, 128.0));
	vec4 small = mix(texture(strata, upright / vec2(32.0, 12.0)), texture(facets, at.xz / 5.0), loose);
	float tone = smoothstep(-0.3, 0.3, 0.7 * (large.z + small.z - 1.0));
	vec3 stone = rock_color * redness * mix(vec3(0.68, 0.73, 0.78), vec3(1.24, 1.13, 0.94), tone) * (1.0 + 0.3 * fine.a);
	stone *= mix(1.2, 1.0, loose);
	color = mix(color, stone * mix(0.85, large.a, 0.6) * mix(0.5, 0.95, small.a), rock);
	color = mix(color, earth_color * 0.62 * (1.0 + 1.4 * fine.a), wall * covers(layers.x * 1.25, ragged));
	vec3 along = normalize(vec3(normal.z + 1e-3, 0.0, -normal.x));
	vec2 tilt = rock * (1.2 * small.xy + (1.0 - loose) * (large.xy - 0.5) - 0.6);
	normal += along * tilt.x + cross(normal, along) * tilt.y + vec3(broad.b, 0.0, broad.a) * (0.12 + 0.3 * snow);

	// Water takes its colour from its bed, so that it is right on any renderer.
	float depth = max(max(UV.x, sea_depth), 0.0);
	vec3 water = mix(vec3(0.01, 0.085, 0.19), vec3(0.015, 0.2, 0.27), exp(-0.3 * depth)) * 0.8;
	color *= 1.0 - 0.32 * smoothstep(-0.2, -0.04, max(UV.x, sea_depth));
	color = mix(water, color, exp(-depth * vec3(4.2, 1.7, 1.3)));
	float lap = 0.07 + 0.04 * sin(TIME * 0.9 + 9.0 * broad.g) + 0.16 * fine.r;
	color = mix(color, vec3(0.8), 0.6 * smoothstep(0.0, 0.01, sea_depth) * fading(lap - 0.03, lap, sea_depth));
	normal = mix(normal, vec3(0.0, 1.0, 0.0), smoothstep(0.0, 1.5, depth));

	ALBEDO = shown(color * COLOR.a);
	NORMAL = normalize((VIEW_MATRIX * MODEL_MATRIX * vec4(normal, 0.0)).xyz);
	ROUGHNESS = 1.0;
}

void light() {
	DIFFUSE_LIGHT += toon(dot(NORMAL, LIGHT)) * ATTENUATION * LIGHT_COLOR / PI;
	if (LIGHT_IS_DIRECTIONAL) { // what the sunlit ground throws on a face
		float steep = fading(-0.4, 0.8, dot(NORMAL, VIEW_MATRIX[1].xyz));
		DIFFUSE_LIGHT += steep * (CURRENT_RENDERER == RENDERER_COMPATIBILITY ? 0.15 : 1.0) * vec3(0.2, 0.15, 0.1) * LIGHT_COLOR / PI;
	}
}
