// Rock: jointed beds at three sizes, which crop out along the contours of a slope. Where it is gentle, it has broken into scree.

uniform sampler2D facets;
uniform sampler2D strata;

// The triplanar weight of the projection along each axis.
vec3 plane_weights(vec3 normal) {
    vec3 weights = normal * normal;
    weights *= weights;
    weights *= weights;
    return weights / (weights.x + weights.y + weights.z);
}

// Sample the beds. They lie at the same heights in both upright projections, so they continue round a corner.
// `faces_x` is the weight of the one along x. The first two channels become a tilt along the face and up it, about 0.
vec4 rock_pattern(vec3 at, vec3 normal, float faces_x, vec2 size) {
    vec2 along = vec2(normal.x < 0.0 ? at.z : -at.z, normal.z < 0.0 ? -at.x : at.x);
#if FINE
    vec4 pattern = mix(texture(strata, vec2(along.y, at.y) / size), texture(strata, vec2(along.x, at.y) / size), faces_x);
#else
    vec4 pattern = texture(strata, vec2(faces_x > 0.5 ? along.x : along.y, at.y) / size);
#endif
    return pattern - vec4(0.5, 0.5, 0.5, 0.0);
}

// Lay stones of about `size` metres on a pattern. Each is a part of its cell, so gaps and sizes vary, and some are missing.
vec4 with_stones(vec4 under, vec2 at, float size) {
    vec4 cell = texture(facets, at / (14.0 * size));
    float inside = cell.a - 0.12 - 0.85 * cell.y * cell.y, on = smoothstep(0.0, 0.08, inside);
    under.a *= 1.0 - 0.3 * smoothstep(-0.3, 0.0, inside); // its shadow
    return mix(under, vec4(0.8 * (cell.xz - 0.5), 0.7 * (cell.z - 0.35), 0.8 + 0.3 * min(inside, 0.5)), on);
}

// Broken stone, with the same channels. Stones merge into streaks of tone with distance.
vec4 scree_pattern(vec3 at, float range, vec4 broad) {
    vec4 rough = texture(mottle, at.xz / 2.0) - 0.5;
    vec4 stones = with_stones(vec4(0.5 * rough.xyz, 0.82), at.zx + 0.06 * rough.rg, 0.11);
#if FINE
    vec4 grit = texture(mottle, at.xz / 32.0) - 0.5;
    stones = with_stones(stones, 0.8 * at.xz + vec2(0.6, -0.6) * at.zx + 0.14 * rough.ba, 0.3);
    stones = mix(stones, with_stones(stones, at.xz + 0.25 * rough.gb, 1.1), smoothstep(8.0, 30.0, range));
    stones.xyz += vec3(0.5, 0.5, 0.7) * grit.xyz;
#endif
    return stones + vec4(0.0, 0.0, 0.5 * broad.b - 0.06, 0.0);
}

// Shade `color`, tilt `normal` to the block's face, and return how well grass would hold there, about 0.
float rock_face(vec3 at, float range, vec4 broad, inout vec3 color, inout vec3 normal) {
    vec2 sides = normal.xz * normal.xz + 1e-4;
    float faces_x = smoothstep(0.35, 0.65, sides.x / (sides.x + sides.y)), upright = fading(0.35, 0.6, abs(normal.y));
    float loose = smoothstep(0.76, 0.84, abs(normal.y) + 0.22 * broad.r), far = smoothstep(15.0, 110.0, range);
    at.y += 0.7 * broad.a;
    // A tall face is parted into buttresses, each turned its own way and with its beds slipped a little.
    vec2 face = vec2(faces_x > 0.5 ? at.z : at.x, at.y) + 5.0 * broad.rg;
    // On a slope, narrower faults do the same.
    vec4 buttress = FINE == 1 ? texture(facets, face / (upright > 0.5 ? vec2(512.0, 1400.0) : vec2(256.0, 420.0))) : vec4(0.5, 0.5, 0.5, 1.0);
    buttress = mix(vec4(0.5, 0.5, 0.5, 1.0), buttress, abs(2.0 * upright - 1.0) * (0.55 + 0.45 * upright) * (1.0 - loose));
    vec3 slipped = at + vec3(0.0, 2.0 * broad.b + 5.0 * buttress.y, 0.0);
    vec4 large = FINE == 1 ? rock_pattern(slipped, normal, faces_x, vec2(256.0, 128.0)) : vec4(broad.xyz * 0.5, 0.85);
    vec4 small = rock_pattern(slipped * vec3(1.0, 1.0 - upright, 1.0) + vec3(0.0, at.y * upright, 0.0), normal, faces_x, vec2(32.0, 12.0));
    vec4 thin = mix(rock_pattern(at, normal, faces_x, vec2(8.0, 3.4)), vec4(0.0, 0.0, 0.0, 0.8), smoothstep(20.0, 70.0, range));
    small = vec4(0.7 * small.xyz + 0.85 * thin.xyz, small.a * thin.a * 1.17);
    float crack = fading(0.4, 0.62, small.a);
    small = mix(small, vec4(0.0, 0.0, 0.0, 0.8), (0.45 + 0.4 * upright) * smoothstep(35.0, 130.0, range));
    small = mix(small, scree_pattern(at, range, broad), loose);
    large = mix(large, vec4(0.0, 0.0, 0.0, 0.8), loose);
    vec2 tilt = large.xy * (0.6 + 1.3 * far) * (0.6 + 0.4 * upright) + small.xy * 1.7;
    float tone = smoothstep(-0.3, 0.3, large.z * (0.5 + 0.5 * far) * (0.6 + 0.4 * upright) + small.z * (0.8 - 0.5 * far * upright));
    color *= mix(vec3(0.68, 0.73, 0.78), vec3(1.24, 1.13, 0.94), tone) * mix(0.85, large.a, 0.25 + 0.75 * far) * small.a * (1.0 + 0.2 * upright);
    tilt.x += 1.5 * (buttress.x - 0.5) * far;
    color *= mix(1.0, (0.84 + 0.44 * buttress.z) * (0.62 + 0.38 * smoothstep(-0.1, 0.75, buttress.w)), far);
#if FINE
    // Water stains run down the face, and from afar they are the gullies between its ribs.
    vec4 stain = texture(mottle, face / vec2(64.0, 512.0)), ribs = texture(mottle, (face + vec2(0.3 * at.y, 0.0)) / vec2(256.0, 1024.0)) - 0.5;
    color *= mix(vec3(1.07, 1.04, 1.0), vec3(0.72, 0.75, 0.8), smoothstep(0.45, 0.8, stain.a) * (1.0 - loose));
    tilt.x += 2.2 * ribs.r * far * (1.0 - loose);
#endif
    vec3 along = normalize(vec3(normal.z, 0.0, -normal.x) + vec3(1e-3, 0.0, 0.0)) * 0.9;
    normal = normalize(normal + along * tilt.x + cross(normal, along) * tilt.y);
    return large.y * far + 0.26 * crack * (1.0 - upright) * (1.0 - loose);
}
