#include "frame.glsl"
#include "light.glsl"

#ifdef VERTEX
#define PASSED out
#else
#define PASSED in
#endif
PASSED vec4 position_and_drop;
PASSED vec4 normal_and_depth;
PASSED vec4 tint;
PASSED vec4 earth_rock_sand_snow;
PASSED vec4 wash; // premultiplied
PASSED vec4 air;
PASSED vec2 path_and_clear;
#if !FINE
PASSED vec3 in_near_map;
PASSED vec3 in_far_map;
#endif
#if DISSOLVING
flat PASSED vec2 shows;
#endif

#ifdef VERTEX
layout(location = 0) in vec4 local_and_depth;
layout(location = 1) in vec4 normal_and_hem;
layout(location = 2) in vec4 tint_and_sky;
layout(location = 3) in vec4 layers_a;
layout(location = 4) in vec2 layers_b;
layout(location = 5) in float slot;
layout(location = 6) in vec4 plants;
uniform samplerBuffer slots; // for each, its origin and how low its skirts hang; then its dither and level

void main() {
    vec4 place = texelFetch(slots, 2 * int(slot));
    float drop = normal_and_hem.w > 0.5 ? local_and_depth.y - place.w : 0.0;
    vec3 position = local_and_depth.xyz - vec3(0.0, drop, 0.0) + place.xyz;
    position_and_drop = vec4(position, drop);
    normal_and_depth = vec4(normal_and_hem.xyz, local_and_depth.w);
    tint = vec4(decode(tint_and_sky.rgb), tint_and_sky.a);
    earth_rock_sand_snow = vec4(layers_a.yzw, layers_b.x);
    wash = vec4(decode(plants.rgb / max(plants.a, 0.004)), 1.0) * plants.a * smoothstep(18.0, 70.0, length(position));
    air = air_at(position);
    path_and_clear = vec2(layers_b.y, unclouded(position));
#if !FINE
    in_near_map = in_shadow_map(0, position, normal_and_hem.xyz);
    in_far_map = in_shadow_map(1, position, normal_and_hem.xyz);
#endif
#if DISSOLVING
    shows = texelFetch(slots, 2 * int(slot) + 1).xy;
#endif
    gl_Position = projection * vec4(position, 1.0);
}
#endif

#ifdef FRAGMENT
#include "meadow.glsl"
#include "rock.glsl"
#include "waves.glsl"

uniform vec3 layer_colors[6];
out vec4 pixel;

// A layer's share, with a ragged edge in the place of a smooth blend.
float covers(float weight, float ragged) {
    return smoothstep(0.43, 0.57, weight + ragged * min(4.0 * weight * (1.0 - weight), 1.0));
}

// fBm from -0.5 to 0.5, projected along the three axes where there may be steep ground.
vec4 grain(vec3 at, vec3 normal, float size) {
#if ROCK && FINE
    vec3 weights = plane_weights(normal);
    return texture(mottle, at.zy / size) * weights.x + texture(mottle, at.xz / size) * weights.y
        + texture(mottle, at.xy / size) * weights.z - 0.5;
#elif ROCK
    vec3 weights = plane_weights(normal);
    return texture(mottle, (weights.y > 0.4 ? at.xz : weights.x > weights.z ? at.zy : at.xy) / size) - 0.5;
#else
    return texture(mottle, at.xz / size) - 0.5;
#endif
}

// Paving: flat stones set in earth.
vec3 paving(vec3 at, vec4 fine) {
#if FINE
    vec4 stone = texture(facets, at.xz / 8.0 + 0.012 * fine.rg);
    return layer_colors[5] * (0.84 + 0.3 * stone.z + 0.2 * fine.b) * mix(vec3(0.62, 0.58, 0.46), vec3(1.0), smoothstep(0.1, 0.45, stone.w));
#else
    return layer_colors[5] * (0.92 + 0.4 * fine.b);
#endif
}

void main() {
    vec3 position = position_and_drop.xyz, at = position + eye, normal = normalize(normal_and_depth.xyz);
    float range = length(position), on_wall = step(normal.y, 0.1);
    vec4 fine = grain(at, normal, 8.0), broad = grain(at, normal, 128.0);
#if FINE
    fine = 0.8 * fine + 0.5 * (1.0 - on_wall) * (texture(mottle, at.xz / 2.0 + 0.3).abgr - 0.5);
#endif
    float ragged = 0.5 * fine.r + 0.9 * broad.g;

    vec3 green = meadow(tint.rgb, broad) * (1.0 + 0.36 * fine.g);
    // Among the blades, the ground lies in their shade.
    vec3 color = green * (0.72 + 0.28 * smoothstep(4.0, 45.0, range));
    color = mix(color, layer_colors[1] * (2.3 + 1.2 * fine.a), 0.8 * covers(earth_rock_sand_snow.x, ragged));
    color = color * (1.0 - wash.a) + wash.rgb;
    float sand = covers(earth_rock_sand_snow.z + path_and_clear.x * 0.3, 0.4 * ragged);
    color = mix(color, layer_colors[3] * (1.0 + 0.2 * fine.b + 0.2 * broad.b), sand);
    color = mix(color, paving(at, fine), covers(path_and_clear.x, 0.3 * fine.r));
    color = mix(color, layer_colors[4], covers(earth_rock_sand_snow.w, ragged));
    float toon = 1.0;
    vec3 shaded = normal + vec3(broad.b, 0.0, broad.a) * 0.12;

#if ROCK
    // A skirt that shows for more than a step is the face of a cliff that the next chunk puts elsewhere.
    float skirt = step(0.5 + range / 100.0, position_and_drop.w), soil = earth_rock_sand_snow.x * on_wall;
    normal = mix(normal, normalize(cross(dFdx(position), dFdy(position))), skirt);
    float rock = max(covers(earth_rock_sand_snow.y, ragged), max(skirt, on_wall)), rim = covers(soil * 1.25, ragged);
    vec3 stone = layer_colors[2], chiselled = normal;
    float ledge = rock_face(at, range, broad, stone, chiselled);
    color = mix(color, mix(stone * (1.0 + 0.3 * fine.a), green, smoothstep(0.16, 0.26, ledge + 0.5 * broad.g)), rock);
    color = mix(color, layer_colors[1] * (1.0 + 0.6 * fine.a), rim);
    color = mix(color, green * 0.8, on_wall * smoothstep(0.72, 0.78, soil + 0.5 * fine.b));
    shaded = mix(shaded, chiselled, rock * (1.0 - rim));
    toon -= 0.75 * rock;
#endif

    float sea_depth = sea_height - position.y, fresh_depth = normal_and_depth.w;
    float depth = max(sea_depth, fresh_depth - 0.1 * on_wall);
#if FINE
    float sunny = path_and_clear.y * unshadowed(position, normal);
#else
    float sunny = path_and_clear.y * quick_shadow(in_near_map, in_far_map, range);
#endif
    color = lit(color * (1.0 - 0.32 * smoothstep(-0.2, -0.04, depth)), normalize(shaded), tint.a, toon, sunny);
    if (depth > 0.0 && submerged < 0.5) {
        float surf = (fresh_depth > 0.0 ? 0.4 : 1.0) * (0.05 + 0.02 * sin(time * 1.227) + 0.1 * (fine.r + broad.r));
        color = mix(water_color(color, depth, sunny), 0.95 * daylight(), 0.75 * smoothstep(surf, surf - 0.012, depth));
    } else {
        color = mix(color * mix(vec3(1.0), vec3(0.3, 0.7, 0.75), submerged), air.rgb, air.a);
    }
#if DISSOLVING
    if (dissolved(shows)) discard;
#endif
    pixel = vec4(encode(color), 1.0);
}
#endif
