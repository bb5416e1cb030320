// Far ground at `low`, shaded at its vertices. A software renderer shades 16 pixels for the smallest triangle.
#include "frame.glsl"

#ifdef VERTEX
#define PASSED out
#else
#define PASSED in
#endif
PASSED vec4 dry_and_depth;
PASSED vec4 wet_and_fresh_depth;
#if ROCK
PASSED vec4 stone_and_share;
PASSED vec4 on_strata_and_nearness;
flat PASSED vec2 faces_x_and_clear;
#endif
#if DISSOLVING
flat PASSED vec2 shows;
#endif

#ifdef VERTEX
#include "ground_vertex.glsl"
#include "light.glsl"
#include "meadow.glsl"
#include "waves.glsl"

uniform vec3 layer_colors[6];

void main() {
    vec3 position = placed().xyz, at = position + eye, normal = normal_and_hem.xyz;
    vec4 broad = textureLod(mottle, at.xz / 128.0, 2.0) - 0.5, air = air_at(position);
    vec4 shares = smoothstep(0.3, 0.7, vec4(layers_a.yzw, layers_b.x) * (1.0 + broad.g));
    float range = length(position), depth = max(sea_height - position.y, local_and_depth.w);
    vec2 among = among_mountains(position);
    float open = tint_and_sky.a * open_sky(among), sunny = past_clouds(position) * over_mountains(among) * unshadowed(position, normal);
    vec3 color = mix(meadow(greenery(range), broad) * (1.0 - canopy(range) * (0.3 - 1.5 * broad.a)), layer_colors[1] * (0.8 + 1.5 * normal.y), 0.8 * shares.x);
    color = mix(mix(color, layer_colors[3] * redness(), shares.z), layer_colors[5], smoothstep(0.2, 0.5, layers_b.y * (1.0 + smoothstep(60.0, 200.0, range))));
    color = mix(color, layer_colors[4] * snow_tone(range) * (1.0 + 0.5 * broad.r), shares.w);
    color = lit(color, normal, open, 1.0, sunny) + color * lamplight(position, normal, 0.0);
    dry_and_depth = vec4(encode(mix(color, air.rgb, air.a)), (sea_height - position.y) * (1.0 - submerged));
    vec3 wet = encode(mix(water_color(color, max(depth, 0.5), sunny), air.rgb, bed_haze(air.a, depth, range)));
    wet_and_fresh_depth = vec4(wet, local_and_depth.w * (1.0 - submerged));
#if ROCK
    vec3 stone = lit(layer_colors[2] * redness() * vec3(0.92, 0.88, 0.8) * (1.0 + 0.8 * broad.a), normal, open, 0.25, sunny);
    stone_and_share = vec4(encode(mix(stone, air.rgb, air.a)), max(shares.y, normal_and_hem.w));
    on_strata_and_nearness = vec4(at, fading(50.0, 320.0, range));
    faces_x_and_clear = vec2(abs(normal.x) > abs(normal.z), 1.0 - air.a);
#endif
#if DISSOLVING
    shows = dither_and_level().xy;
#endif
    gl_Position = projection * vec4(position, 1.0);
}
#endif

#ifdef FRAGMENT
uniform sampler2D strata;
out vec4 pixel;

void main() {
    vec3 color = dry_and_depth.rgb;
#if ROCK
    vec2 face = faces_x_and_clear.x > 0.5 ? on_strata_and_nearness.zy : on_strata_and_nearness.xy;
    vec4 beds = texture(strata, face / vec2(256.0, 128.0));
    beds += (texture(strata, face / vec2(32.0, 12.0)) - vec4(0.5, 0.5, 0.5, 0.85)) * on_strata_and_nearness.w;
    vec3 shading = vec3(0.5, 0.38, 0.2) * (beds.b - 0.5) + 0.42 * (beds.a - 0.95) + 0.3 * (beds.g - 0.5);
    color = mix(color, stone_and_share.rgb * (1.0 + shading * faces_x_and_clear.y), stone_and_share.a);
#endif
#if DISSOLVING
    if (dissolved(shows)) discard;
#endif
    pixel = vec4(max(dry_and_depth.a, wet_and_fresh_depth.a) > 0.0 ? wet_and_fresh_depth.rgb : color, 1.0);
}
#endif
