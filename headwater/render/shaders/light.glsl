// Shadow lookups and lighting.

uniform sampler2DArrayShadow shadow_maps;
uniform sampler2D land_light;

float shadow_tap(vec3 in_map, float cascade) {
    return texture(shadow_maps, vec4(0.5 + 0.5 * in_map.xy, cascade, 0.5 + 0.5 * in_map.z));
}

// A position in a cascade's space. It is offset from the surface by about a texel, against shadow acne.
vec3 in_shadow_map(int cascade, vec3 position, vec3 normal) {
    return (shadow_spaces[cascade] * vec4(position + (normal + light) * shadow_texels[cascade], 1.0)).xyz;
}

float soft_shadow(int cascade, vec3 position, vec3 normal) {
    vec3 at = in_shadow_map(cascade, position, normal), a = vec3(2.2, 0.9, 0.0) / float(textureSize(shadow_maps, 0).x);
    vec3 b = vec3(-a.y, a.x, 0.0);
    float layer = float(cascade);
    return 0.25 * (shadow_tap(at + a, layer) + shadow_tap(at - a, layer) + shadow_tap(at + b, layer) + shadow_tap(at - b, layer));
}

// The shadow at the `low` quality, which has two cascades and one tap.
float quick_shadow(vec3 near, vec3 far, float range) {
    float beyond = step(shadow_reaches.x, range);
    return max(shadow_tap(mix(near, far, beyond), beyond), clamp(5.0 * range / shadow_reaches.y - 4.0, 0.0, 1.0));
}

// The sun's visibility: 0 in shadow, and 1 out of it.
float unshadowed(vec3 position, vec3 normal) {
    float range = length(position);
#if FINE
    if (range >= shadow_reaches.w) return 1.0;
    int cascade = int(dot(step(shadow_reaches, vec4(range)), vec4(1.0)));
    float reach = shadow_reaches[cascade], handover = clamp(5.0 * range / reach - 4.0, 0.0, 1.0), share = 0.0;
    for (int next = 0; next < (handover > 0.0 ? 2 : 1); next++) {
        float seen = next == 1 && reach >= shadow_reaches.w ? 1.0 : soft_shadow(cascade + next, position, normal);
        share = next == 0 ? seen : mix(share, seen, handover);
    }
    return share;
#else
    return quick_shadow(in_shadow_map(0, position, normal), in_shadow_map(1, position, normal), range);
#endif
}

// How far the edge of the mountains' shadow is under a position, and how far the land around stands over it.
vec2 among_mountains(vec3 position) {
    return (textureLod(land_light, land_map.xy + position.xz * land_map.zw, 0.0).rg - position.y - eye.y) * vec2(-1.0, 1.0);
}

// The share of sunlight that clears the mountains. The map is coarse, so only ground well under its shadow is shaded.
float over_mountains(vec2 among) {
    return smoothstep(-0.95 * land_pitch, -0.25 * land_pitch, among.x);
}

// The share of the sky that the mountains leave open.
float open_sky(vec2 among) {
    return 1.0 - 0.2 * smoothstep(-0.3 * land_pitch, 4.0 * land_pitch, among.y);
}

// The share of sunlight that passes the clouds. Their shadows avoid the eye, and fade out before they blot a distant view.
float past_clouds(vec3 position) {
    float density = textureLod(mottle, (position.xz + eye.xz) / 4096.0 + time / 1024.0, 0.0).b, range = length(position);
    return 1.0 - 0.6 * smoothstep(0.58, 0.68, density) * smoothstep(120.0, 500.0, range) * fading(2500.0, 5000.0, range);
}

// The share of sunlight that passes both.
float unclouded(vec3 position) {
    return past_clouds(position) * over_mountains(among_mountains(position));
}

// Ambient light. It varies with the normal, from the bright side of the sky and the sunlit land.
vec3 ambient_on(vec3 normal) {
    return mix(bounce, skylight, 0.62 + 0.38 * normal.y) * (0.9 + 0.2 * normal.y + 0.22 * dot(normal.xz, light.zx * vec2(1.0, -1.0)));
}

// Light the ground with a toon ramp of three soft steps, over plain shading so that gentle relief still shows.
vec3 lit(vec3 color, vec3 normal, float open, float toon, float sunny) {
    float facing = dot(normal, light);
    vec3 steps = smoothstep(vec3(0.0, 0.26, 0.55), vec3(0.12, 0.44, 0.72), vec3(facing));
    float direct = dot(steps, vec3(0.2, 0.14, 0.1)) + 0.55 * max(facing, 0.0);
    direct = mix(0.92 * smoothstep(-0.2, 1.0, facing), direct, toon);
    // Rock, which has less of the ramp, keeps its facets in the shade.
    vec3 ambient = ambient_on(normal) * (1.0 + (1.0 - toon) * (vec3(0.5, 0.38, 0.34) + 0.75 * min(normal.y, 0.45) + 0.4 * dot(normal.xz, light.zx * vec2(1.0, -1.0))));
    return color * (sunlight * direct * sunny * open + ambient * open * (0.4 + 0.6 * open));
}

// Light a prop. Light wraps round foliage, and shines through it when the sun is behind.
vec3 lit_prop(vec3 color, vec3 normal, float leafy, vec3 direction, float sunny) {
    float facing = dot(normal, light), behind = max(dot(direction, light), 0.0);
    float direct = 0.95 * smoothstep(-0.15 - 0.25 * leafy, 0.95, facing);
    float through = leafy * (0.06 + 0.5 * behind * behind) * smoothstep(-0.8, 0.2, facing) * (1.0 - direct);
    return color * (sunlight * sunny * (direct + through * vec3(1.2, 1.15, 0.4)) + ambient_on(normal) * (1.0 + 0.15 * leafy));
}
