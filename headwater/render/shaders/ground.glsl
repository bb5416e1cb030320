#include "frame.glsl"

#ifdef VERTEX
layout(location = 0) in vec4 local_and_depth;
layout(location = 1) in vec4 normal_and_hem;
layout(location = 2) in vec4 tint_and_sky;
layout(location = 3) in vec4 layers_a;
layout(location = 4) in vec4 layers_b;
uniform vec4 place; // the chunk's origin relative to the eye, and how low its skirts hang

out vec4 position_and_drop;
out vec4 normal_and_depth;
out vec4 tint;
out vec4 grass_earth_rock_sand;
out vec2 snow_path;
out vec4 air;

void main() {
    float drop = normal_and_hem.w > 0.5 ? local_and_depth.y - place.w : 0.0;
    vec3 position = local_and_depth.xyz - vec3(0.0, drop, 0.0) + place.xyz;
    position_and_drop = vec4(position, drop);
    normal_and_depth = vec4(normal_and_hem.xyz, local_and_depth.w);
    tint = vec4(tint_and_sky.rgb * tint_and_sky.rgb * (0.8 + 0.2 * tint_and_sky.rgb), tint_and_sky.a);
    grass_earth_rock_sand = layers_a;
    snow_path = layers_b.xy;
    air.a = haze(position);
    air.rgb = haze_color(normalize(position), air.a);
#ifdef WIRES
    position *= 0.998;
#endif
    gl_Position = projection * vec4(position, 1.0);
}
#endif

#if defined(FRAGMENT) && defined(WIRES)
uniform float level;
out vec4 pixel;

void main() {
    pixel = vec4(0.5 + 0.5 * cos(level * 1.9 + vec3(0.0, 2.1, 4.2)), 1.0);
}
#elif defined(FRAGMENT)
#include "rock.glsl"
#include "waves.glsl"

in vec4 position_and_drop;
in vec4 normal_and_depth;
in vec4 tint;
in vec4 grass_earth_rock_sand;
in vec2 snow_path;
in vec4 air;
uniform vec3 layer_colors[6];
out vec4 pixel;

// A layer's share, with a ragged edge in the place of a smooth blend.
float covers(float weight, float ragged) {
    return smoothstep(0.43, 0.57, weight + ragged * min(4.0 * weight * (1.0 - weight), 1.0));
}

// A toon ramp of three soft steps, over a little plain shading so that gentle relief still reads.
vec3 lit(vec3 color, vec3 normal, float open, float toon) {
    float facing = dot(normal, sun.xyz);
    vec3 steps = smoothstep(vec3(0.0, 0.3, 0.6), vec3(0.1, 0.42, 0.7), vec3(facing));
    float direct = dot(steps, vec3(0.2, 0.2, 0.15)) + 0.45 * max(facing, 0.0);
    direct = mix(0.9 * smoothstep(-0.25, 1.0, facing), direct, toon);
    // Shade is not flat either: the bright side of the sky and the sunlit land model it.
    vec3 ambient = mix(BOUNCE, SKYLIGHT, 0.6 + 0.4 * normal.y) * (1.0 + 0.3 * dot(normal.xz, sun.zx * vec2(1.0, -1.0)) + 0.35 * normal.y * (1.0 - toon));
    return color * (SUNLIGHT * direct * (0.5 + 0.5 * open) + ambient * (0.25 + 0.75 * open));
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

    vec3 color = tint.rgb * (1.0 + vec3(0.5, 0.3, 0.1) * broad.r + 0.36 * fine.g);
    color = mix(color, layer_colors[1] * (2.3 + 1.2 * fine.a), 0.8 * covers(grass_earth_rock_sand.y, ragged));
    float sand = covers(grass_earth_rock_sand.w + snow_path.y * 0.3, 0.4 * ragged);
    color = mix(color, layer_colors[3] * (1.0 + 0.2 * fine.b + 0.2 * broad.b), sand);
    color = mix(color, paving(at, fine), covers(snow_path.y, 0.3 * fine.r));
    color = mix(color, layer_colors[4], covers(snow_path.x, ragged));
    float toon = 1.0;
    vec3 shaded = normal + vec3(broad.b, 0.0, broad.a) * 0.12;

#if ROCK
    // A skirt that shows for more than a step is the face of a cliff that the next chunk puts elsewhere.
    float skirt = step(0.5 + range / 100.0, position_and_drop.w), soil = grass_earth_rock_sand.y * on_wall;
    normal = mix(normal, normalize(cross(dFdx(position), dFdy(position))), skirt);
    float rock = max(covers(grass_earth_rock_sand.z, ragged), max(skirt, on_wall)), rim = covers(soil * 1.25, ragged);
    vec3 stone = layer_colors[2], chiselled = normal;
    rock_face(at + vec3(broad.b, broad.a * 0.6, broad.b) * 2.0, range, stone, chiselled);
    color = mix(color, stone * (1.0 + 0.3 * fine.a), rock);
    color = mix(color, layer_colors[1] * (1.0 + 0.6 * fine.a), rim);
    color = mix(color, tint.rgb * 0.75, on_wall * smoothstep(0.72, 0.78, soil + 0.5 * fine.b));
    shaded = mix(shaded, chiselled, rock * (1.0 - rim));
    toon -= 0.75 * rock;
#endif

    float sea_depth = sea_height - position.y, fresh_depth = normal_and_depth.w;
    float depth = max(sea_depth, fresh_depth - 0.1 * on_wall);
    color = lit(color * (1.0 - 0.32 * smoothstep(-0.2, -0.04, depth)), normalize(shaded), tint.a, toon);
    if (submerged > 0.5) {
        color = mix(DEEP_WATER, color * vec3(0.3, 0.7, 0.75), exp(-range / 22.0));
    } else if (depth > 0.0) {
        float wash = (fresh_depth > 0.0 ? 0.4 : 1.0) * (0.05 + 0.02 * sin(time * 1.227) + 0.1 * (fine.r + broad.r));
        color = mix(water_color(color, depth), vec3(0.95), 0.75 * smoothstep(wash, wash - 0.012, depth));
    } else {
        color = mix(color, air.rgb, air.a);
    }
    pixel = vec4(encode(color), 1.0);
}
#endif
