// The sky, with its sun and clouds.
shader_type sky;

#include "shared.gdshaderinc"

uniform vec3 zenith;
uniform vec3 horizon;
uniform vec3 glow;
uniform vec3 sunlight;
uniform vec3 skylight;

void sky() {
	float low = pow(1.0 - clamp(EYEDIR.y, 0.0, 1.0), 2.0);
	float towards = dot(EYEDIR, LIGHT0_DIRECTION);
	vec3 color = mix(zenith, horizon, low * (0.25 + 0.75 * low * low)) + glow * pow(0.5 + 0.5 * towards, 8.0) * (0.3 + 0.7 * low);
	color += sunlight * (0.0009 / (1.002 - towards) + 6.0 * fading(3e-4, 4e-4, 1.0 - towards));
	vec2 way = EYEDIR.xz / (abs(EYEDIR.y) + 0.11) * 0.085;
	float billow = 0.6 * (textureLod(mottle, way * 4.0, 1.0).g - 0.5);
	float base = 4.6 * (textureLod(mottle, way + 0.31, 2.0).r - 0.6) + billow;
	float top = 4.6 * (textureLod(mottle, way * 1.07 + 0.31, 2.0).r - 0.6) + billow;
	vec3 cloud = 0.4 * horizon + 0.36 * skylight + sunlight * (0.06 + 0.36 * clamp(0.85 - 1.1 * base + 0.55 * top, 0.0, 1.0));
	COLOR = shown(mix(color, cloud, smoothstep(0.04, 0.3, max(base, top - 0.1)) * smoothstep(0.0, 0.2, EYEDIR.y)));
}
