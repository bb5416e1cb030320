// The ground, shaded at each pixel.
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
PASSED vec4 air;
PASSED vec2 path_and_clear;
PASSED vec4 redness_and_canopy;
#if !FINE
PASSED vec3 in_near_map;
PASSED vec3 in_far_map;
#endif
#if DISSOLVING
flat PASSED vec2 shows;
#endif

#ifdef VERTEX
#include "ground_vertex.glsl"

void main() {
    position_and_drop = placed();
    vec3 position = position_and_drop.xyz;
    normal_and_depth = vec4(normal_and_hem.xyz, local_and_depth.w);
    vec2 among = among_mountains(position);
    tint = vec4(greenery(length(position)), tint_and_sky.a * open_sky(among));
    redness_and_canopy = vec4(redness(), canopy(length(position)));
    earth_rock_sand_snow = vec4(layers_a.yzw, layers_b.x);
    air = air_at(position);
    path_and_clear = vec2(layers_b.y, past_clouds(position) * over_mountains(among));
#if !FINE
    in_near_map = in_shadow_map(0, position, normal_and_hem.xyz);
    in_far_map = in_shadow_map(1, position, normal_and_hem.xyz);
#endif
#if DISSOLVING
    shows = dither_and_level().xy;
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

// A layer's coverage, with a ragged edge instead of a smooth blend.
float covers(float weight, float ragged) {
    return smoothstep(0.43, 0.57, weight + ragged * min(4.0 * weight * (1.0 - weight), 1.0));
}

// fBm from -0.5 to 0.5. It is triplanar where there may be steep ground.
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

// A path: trodden earth. Where it is paved, flat stones are set in it that grow fewer towards its edge.
vec3 path_over(vec3 color, vec3 position, vec4 fine, float weight, float range) {
    vec3 trodden = layer_colors[5] * vec3(0.7, 0.64, 0.5) * (1.0 + 0.5 * fine.b);
    float edge = weight + 0.14 * fine.r, paving_here = fading(-8.0, 6.0, distance(position.xz, paving.xy) - paving.z);
    // From afar the edge is a soft blend, since a sharp one would trace the triangles.
    float blur = 0.36 * smoothstep(12.0, 90.0, range);
    trodden *= mix(0.6 + 0.4 * smoothstep(0.41, 0.52, edge), 1.0, 2.0 * blur) * (1.0 + (1.0 - paving_here) * (0.7 * fine.a - 0.08));
    color = mix(color, trodden, smoothstep(0.4 - blur, 0.44 + 1.3 * blur, edge));
    weight *= paving_here * (1.0 - 0.7 * blur);
#if FINE
    vec4 stone = texture(facets, (position.xz + eye.xz) / 8.0 + 0.006 * fine.rg);
    float laid = smoothstep(0.0, 0.05 + blur, weight - 0.44 - 0.17 * stone.x), gap = 0.9 - 0.7 * laid;
    vec3 face = layer_colors[5] * (0.8 + 0.36 * stone.z + 0.3 * fine.a) * mix(vec3(1.0), vec3(0.92, 0.98, 1.08), stone.y);
    return mix(color, face, min(4.0 * laid, 1.0) * smoothstep(gap - 0.1, gap + 0.12, stone.w));
#else
    return mix(color, layer_colors[5] * (0.92 + 0.4 * fine.b), smoothstep(0.46, 0.62, weight + 0.3 * fine.a));
#endif
}

// How wind has shaped snow, as a tilt in x and z: long drifts, with ripples on them.
vec2 drifts(vec3 at, vec4 fine, vec4 broad) {
    vec2 tilt = 0.45 * broad.rb + 0.3 * fine.rg;
#if FINE
    vec2 combed = at.xz + at.zx * vec2(0.5, -0.5) + 2.5 * broad.ga;
    tilt += vec2(0.3, 1.0) * (texture(mottle, combed / vec2(128.0, 32.0)).r - 0.5) * 1.1;
    tilt += vec2(0.2, 1.0) * (texture(mottle, combed / vec2(16.0, 4.0)).g - 0.5) * 0.4;
    // Each drift rises gently, and ends in a sharp crest with a steep lee.
    vec4 bend = texture(mottle, at.xz / 64.0) - 0.5;
    float across = (at.z - 0.5 * at.x) / 2.2 + 1.7 * bend.r + 0.12 * fine.b, phase = fract(across), width = fwidth(across);
    float lee = smoothstep(0.5, 0.52 + width, phase) * fading(0.5, 1.0, phase) - 0.25;
    tilt.y -= 0.55 * lee * smoothstep(-0.15, 0.2, bend.g + 0.2 * fine.a) * fading(0.1, 0.4, width);
#endif
    return tilt;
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
#if FINE
    // Seen from above there is room between the blades, so flattened ones are painted there.
    vec2 combed = at.xz + 0.35 * fine.ra;
    float thatch = max(texture(mottle, combed / vec2(0.5, 4.0)).r, texture(mottle, combed / vec2(4.0, 0.5)).g);
    green *= mix(vec3(1.0), mix(vec3(0.72, 0.77, 0.78), vec3(1.22, 1.17, 1.05), smoothstep(0.48, 0.72, thatch)), fading(6.0, 25.0, range));
    // Beyond the blades, tussocks stand in for them.
    vec4 tussocks = texture(mottle, at.xz / 32.0 + 0.1 * broad.ra) - 0.5;
    float rough = smoothstep(0.02, 0.14, tussocks.r + 0.5 * fine.a + 0.5 * broad.g) - 0.3;
    green *= 1.0 + smoothstep(15.0, 60.0, range) * (vec3(-0.26, -0.17, -0.1) * rough + 0.3 * tussocks.g + 0.3 * fine.b);
#endif
    // Among the blades, the ground lies in their shade.
    vec3 color = green * (0.72 + 0.28 * smoothstep(4.0, 45.0, range));
    color = mix(color, layer_colors[1] * (2.3 + 1.2 * fine.a), 0.8 * covers(earth_rock_sand_snow.x, ragged));
    // Sand's share is of what rock leaves, or grass would show between the two.
    float sand = smoothstep(0.48, 0.52, earth_rock_sand_snow.z / max(1.0 - earth_rock_sand_snow.y, 0.02) + 0.2 * fine.r + 0.12 * broad.g);
    color = mix(color, layer_colors[3] * redness_and_canopy.rgb * (1.0 + 0.2 * fine.b + 0.2 * broad.b), sand);
    color = path_over(color, position, fine, path_and_clear.x, range);
    float toon = 1.0, snow = covers(earth_rock_sand_snow.w / max(1.0 - 0.9 * earth_rock_sand_snow.y, 0.1), ragged);
    vec3 shaded = normal + vec3(broad.b, 0.0, broad.a) * 0.12;
#if FINE
    // A far wood is a coat of crowns, each lit on one side, with dark gaps between them.
    vec4 crowns = texture(facets, at.xz / 128.0), stands = texture(mottle, at.xz / 512.0) - 0.5;
    float wood = smoothstep(0.35, 0.65, redness_and_canopy.a + 0.9 * broad.r * min(4.0 * redness_and_canopy.a, 1.0));
    color *= mix(1.0, (0.5 + 0.75 * crowns.z) * (0.55 + 0.45 * crowns.a) * (1.15 + 1.2 * stands.g + broad.a), wood);
    shaded.xz += wood * (1.3 * (crowns.xy - 0.5) + 0.8 * stands.rb);
#endif
    vec2 drift = drifts(at, fine, broad);
    color *= 1.0 + sand * (0.3 * drift.y - 0.08); // sand is rippled as snow is
    color = mix(color, layer_colors[4] * snow_tone(range) * (1.0 + vec3(0.46, 0.38, 0.24) * (drift.y + 0.5 * drift.x)), snow);
    shaded.xz += snow * drift;
    toon -= 0.6 * snow;

#if ROCK
    // A skirt that shows for more than a step is the face of a cliff that the next chunk puts elsewhere.
    float skirt = step(0.5 + range / 100.0, position_and_drop.w), soil = earth_rock_sand_snow.x * on_wall;
    normal = mix(normal, normalize(cross(dFdx(position), dFdy(position))), skirt);
    float rock = max(covers(earth_rock_sand_snow.y, ragged), max(skirt, on_wall)), rim = covers(soil * 1.25, ragged);
    rim *= fading(0.12, 0.35, range * pixel_size); // thinner than a pixel, the soil on a cliff would be a dotted line
    float fringe = FINE == 1 ? texture(mottle, vec2((abs(normal.x) > 0.7 ? at.z : at.x) / 2.0, at.y / 16.0)).r - 0.5 : 0.0;
    vec3 stone = layer_colors[2] * redness_and_canopy.rgb, chiselled = normal;
    float ledge = rock_face(at, range, broad, stone, chiselled);
    // Ledges hold grass, or near snow they hold that; and the wind scours snow off the steeper ground.
    float snowy = smoothstep(0.0, 0.08, earth_rock_sand_snow.w);
    rock = max(rock, snow * smoothstep(0.24, 0.26, 0.9 * (1.0 - normal.y) + 0.55 * broad.g + 0.22 * fine.r + 0.5 * (FINE == 1 ? texture(mottle, at.xz / 512.0).a - 0.5 : broad.a)));
    vec3 lodged = mix(green * 0.85, layer_colors[4] * snow_tone(range), snowy);
    stone *= (1.0 + 0.3 * fine.a) * (1.0 - 0.35 * snowy);
    color = mix(color, mix(stone, lodged, smoothstep(0.16, 0.26, ledge + 0.5 * broad.g + 0.1 * snowy)), rock);
    color = mix(color, layer_colors[1] * vec3(0.55, 0.62, 0.7) * (1.0 + 1.4 * fine.a), rim);
    color = mix(color, green * (0.62 + fringe), on_wall * smoothstep(0.76, 0.8, soil + 0.5 * fine.b + 0.45 * fringe));
    shaded = mix(shaded, chiselled, rock * (1.0 - rim));
    toon = min(toon, 1.0 - 0.75 * rock);
    sand *= 1.0 - rock;
#endif

    float sea_depth = sea_height - position.y, fresh_depth = normal_and_depth.w;
    float depth = max(sea_depth, fresh_depth - 0.1 * on_wall);
#if FINE
    float sunny = path_and_clear.y * unshadowed(position, normal);
#else
    float sunny = path_and_clear.y * quick_shadow(in_near_map, in_far_map, range);
#endif
    color *= mix(vec3(1.0), vec3(1.55, 1.2, 0.98), max(sand, 0.8 * path_and_clear.x) * (1.0 - sunny)); // shaded sand and paths stay warm
    color *= 1.0 - 0.32 * smoothstep(-0.2, -0.04, depth);
    shaded = normalize(shaded);
    color = lit(color, shaded, tint.a, toon, sunny) + color * lamplight(position, shaded, 0.0);
    if (depth > 0.0 && submerged < 0.5) {
        float surf = (fresh_depth > 0.0 ? 0.4 : 1.0) * (0.05 + 0.02 * sin(time * 1.227) + 0.1 * (fine.r + broad.r));
        // The sea's foam is a net of threads that thickens towards the beach. It is warm, since the sky is mirrored over it.
        float foam = fresh_depth > 0.0 ? smoothstep(0.0, 0.5, fine.b + 0.08) : 0.1 + 0.75 * fading(0.0, 0.06 + 0.5 * fading(0.0, 0.02, depth), abs(fine.b));
        color = mix(water_color(color, depth, sunny), vec3(1.3, 1.14, 0.92) * daylight(), foam * fading(surf - 0.012, surf, depth));
        color = mix(color, air.rgb, bed_haze(air.a, depth, range));
    } else {
        color = mix(color * mix(vec3(1.0), vec3(0.3, 0.7, 0.75), submerged), air.rgb, air.a);
    }
#if DISSOLVING
    if (dissolved(shows)) discard;
#endif
    pixel = vec4(encode(color), 1.0);
}
#endif
