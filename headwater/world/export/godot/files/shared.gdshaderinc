// What Headwater's shaders share. Colours are linear until `shown`.

uniform sampler2D mottle : filter_linear_mipmap, repeat_enable;
uniform vec3 shift; // from the scene's coordinates to the world's, for the patterns

const vec3 DOWNWIND = vec3(0.8, 0.0, -0.6);

float fading(float start, float end, float value) {
	return 1.0 - smoothstep(start, end, value);
}

vec3 linear(vec3 srgb) {
	return mix(srgb / 12.92, pow((srgb + 0.055) / 1.055, vec3(2.4)), step(0.04045, srgb));
}

// A colour as ALBEDO and EMISSION take it. The Compatibility renderer takes sRGB.
vec3 shown(vec3 color) {
	color = max(color, vec3(0.0));
#if CURRENT_RENDERER == RENDERER_COMPATIBILITY
	return mix(12.92 * color, 1.055 * pow(color, vec3(1.0 / 2.4)) - 0.055, step(0.0031308, color));
#else
	return color;
#endif
}

// Patches of warmer and cooler green. `broad` is the mottle at 128 m, from -0.5 to 0.5.
vec3 meadow(vec3 tint, vec4 broad) {
	float straw = smoothstep(0.02, 0.24, broad.r);
	return tint * (1.0 + vec3(0.38, 0.16, -0.08) * straw - vec3(0.26, 0.14, 0.02) * smoothstep(0.0, 0.26, broad.b));
}

// How far the wind pushes at a place, from about -0.3 to 1.
float wind(vec3 at, float phase, float now) {
	float gust = textureLod(mottle, (at.xz - vec2(4.0, -3.0) * now) / 128.0, 0.0).a;
	return 2.2 * (gust - 0.38) + (0.1 + 0.3 * gust) * sin(now * 2.3 + phase);
}

// The share of a light that open ground takes: three soft steps, over plain shading.
float toon(float facing) {
	vec3 steps = smoothstep(vec3(0.0, 0.26, 0.55), vec3(0.12, 0.44, 0.72), vec3(facing));
	return dot(steps, vec3(0.2, 0.14, 0.1)) + 0.55 * max(facing, 0.0);
}
