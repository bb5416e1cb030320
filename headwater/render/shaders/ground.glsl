#include "frame.glsl"

#ifdef VERTEX
layout(location = 0) in vec3 local;
layout(location = 1) in vec4 normal_and_hem;
layout(location = 2) in vec4 tint_and_sky;
layout(location = 3) in vec4 layers_a;
layout(location = 4) in vec4 layers_b;
uniform vec4 place; // the chunk's origin relative to the eye, and how low its skirts hang

out vec4 position_and_drop;
out vec3 smooth_normal;
out vec4 tint;
out vec4 grass_earth_rock_sand;
out vec2 snow_path;
out vec4 air;

void main() {
    float drop = normal_and_hem.w > 0.5 ? local.y - place.w : 0.0;
    vec3 position = local - vec3(0.0, drop, 0.0) + place.xyz;
    position_and_drop = vec4(position, drop);
    smooth_normal = normal_and_hem.xyz;
    tint = vec4(pow(tint_and_sky.rgb, vec3(2.2)), tint_and_sky.a);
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

in vec4 position_and_drop;
in vec3 smooth_normal;
in vec4 tint;
in vec4 grass_earth_rock_sand;
in vec2 snow_path;
in vec4 air;
uniform vec3 layer_colors[6];
out vec4 pixel;

// A layer's share, with a ragged edge in the place of a smooth blend.
float covers(float weight, float ragged) {
    return smoothstep(0.42, 0.58, weight + ragged * min(4.0 * weight * (1.0 - weight), 1.0));
}

vec3 lit(vec3 color, vec3 normal, float open) {
    float facing = dot(normal, sun.xyz);
    float direct = 0.2 * smoothstep(-0.02, 0.14, facing) + 0.8 * smoothstep(0.15, 0.9, facing);
    return color * (SUNLIGHT * direct * (0.5 + 0.5 * open) + mix(BOUNCE, SKYLIGHT, 0.6 + 0.4 * normal.y) * open);
}

vec3 under_water(vec3 color, float depth, float grain) {
    vec3 clear = exp(-depth * vec3(0.75, 0.26, 0.22));
    vec3 water = mix(DEEP_WATER, vec3(0.02, 0.30, 0.36), clear.b);
    float wash = 0.09 + 0.04 * sin(time * 1.227) + 0.3 * grain;
    return mix(mix(water, color, clear * 0.85), vec3(0.95), 0.8 * smoothstep(wash, wash - 0.03, depth));
}

void main() {
    vec3 position = position_and_drop.xyz, at = position + eye, normal = normalize(smooth_normal);
    vec3 face = normalize(cross(dFdx(position), dFdy(position)));
    float range = length(position);
    vec2 across = at.xz + at.y * (1.0 - normal.y);
    vec4 fine = texture(mottle, across / 8.0) - 0.5, broad = texture(mottle, across / 128.0) - 0.5;
    float ragged = 0.6 * fine.r + 0.8 * broad.g;

    vec3 color = tint.rgb * (1.0 + vec3(0.62, 0.40, 0.2) * broad.r + 0.42 * fine.g);
    color = mix(color, layer_colors[3] * (1.0 + 0.14 * fine.b), covers(grass_earth_rock_sand.w, ragged));
    color = mix(color, layer_colors[5] * (1.0 + 0.3 * fine.b), covers(snow_path.y, ragged));
    color = mix(color, layer_colors[4], covers(snow_path.x, ragged));

    // A skirt that shows for more than a step is the face of a cliff that the next chunk puts elsewhere.
    float skirt = step(0.5 + range / 100.0, position_and_drop.w);
    normal = mix(normal, face, skirt);
    float rock = max(covers(grass_earth_rock_sand.z + grass_earth_rock_sand.y * step(normal.y, 0.1), ragged), skirt);
    vec3 stone = layer_colors[2], chiselled = normal;
    rock_face(at + vec3(broad.b, broad.a * 0.6, broad.b) * 2.0, range, stone, chiselled);
    color = mix(color, stone * (1.0 + 0.25 * fine.a), rock);
    float earth = covers(grass_earth_rock_sand.y * 1.25, ragged);
    color = mix(color, layer_colors[1] * (1.0 + 0.6 * fine.a), earth);
    float lip = step(normal.y, 0.1) * smoothstep(0.72, 0.78, grass_earth_rock_sand.y + 0.5 * fine.b);
    color = mix(color, tint.rgb * 0.75, lip);
    normal = normalize(mix(normal + vec3(broad.b, 0.0, broad.a) * 0.12, chiselled, rock * (1.0 - earth)));

    float depth = sea_height - position.y;
    color = lit(color * (1.0 - 0.25 * smoothstep(-0.3, -0.1, depth)), normal, tint.a);
    if (submerged > 0.5) {
        color = mix(DEEP_WATER, color * vec3(0.3, 0.7, 0.75), exp(-range / 22.0));
    } else if (depth > 0.0) {
        color = under_water(color, depth, 0.3 * fine.r + 0.3 * broad.r);
    } else {
        color = mix(color, air.rgb, air.a);
    }
    pixel = vec4(encode(color), 1.0);
}
#endif
