// Rock: jointed beds on its faces and slabs on its tops, each at three sizes.

uniform sampler2D facets;
uniform sampler2D strata;

// The triplanar weight of the projection along each axis.
vec3 plane_weights(vec3 normal) {
    vec3 weights = normal * normal;
    weights *= weights;
    weights *= weights;
    return weights / (weights.x + weights.y + weights.z);
}

// Sample the rock's texture. Beds lie at the same heights in both upright projections, so they continue round a corner.
// The first two channels become a tilt along the face and up it, about 0.
vec4 rock_pattern(vec3 at, vec3 normal, vec3 weights, vec2 size) {
    vec2 way = vec2(normal.x < 0.0 ? 1.0 : -1.0, normal.z < 0.0 ? -1.0 : 1.0);
#if FINE
    vec4 flat_on = texture(facets, at.xz / size.x);
    flat_on.a = 0.55 + 0.35 * smoothstep(0.0, 0.3, flat_on.a);
    vec4 pattern = texture(strata, vec2(at.z * way.x, at.y) / size) * weights.x + flat_on * weights.y
        + texture(strata, vec2(at.x * way.y, at.y) / size) * weights.z;
#else
    vec4 pattern = texture(strata, (weights.y > 0.5 ? at.xz : vec2(weights.x > weights.z ? at.z * way.x : at.x * way.y, at.y)) / size);
#endif
    return pattern - vec4(0.5, 0.5, 0.5, 0.0);
}

// Shade `color`, tilt `normal` to the block's face, and return how much of a ledge is there.
float rock_face(vec3 at, float range, vec4 broad, inout vec3 color, inout vec3 normal) {
    vec3 weights = plane_weights(normal);
    at.y += 0.7 * broad.a;
    // A tall face is parted into buttresses, each turned its own way and with its beds slipped a little.
    vec2 face = vec2(weights.x > weights.z ? at.z : at.x, at.y) + 5.0 * broad.rg;
    vec4 buttress = mix(texture(facets, face / vec2(512.0, 1400.0)), vec4(0.5, 0.5, 0.5, 1.0), weights.y);
    vec4 large = rock_pattern(at + vec3(0.0, 2.0 * broad.b + 5.0 * buttress.y, 0.0), normal, weights, vec2(256.0, 128.0));
    vec4 small = rock_pattern(at, normal, weights, vec2(32.0, 12.0));
    vec4 thin = rock_pattern(at, normal, weights, vec2(8.0, 3.4));
    thin = mix(thin, vec4(0.0, 0.0, 0.0, 0.8), smoothstep(20.0, 70.0, range));
    small = vec4(0.7 * small.xyz + 0.85 * thin.xyz, small.a * thin.a * 1.17);
    small = mix(small, vec4(0.0, 0.0, 0.0, 0.8), 0.85 * smoothstep(35.0, 130.0, range));
    float far = smoothstep(15.0, 110.0, range);
    vec2 tilt = large.xy * (0.6 + 1.3 * far) + small.xy * 1.7;
    float tone = smoothstep(-0.3, 0.3, large.z * (0.5 + 0.5 * far) + small.z * (0.8 - 0.5 * far));
    color *= mix(vec3(0.68, 0.73, 0.78), vec3(1.24, 1.13, 0.94), tone) * mix(0.85, large.a, 0.25 + 0.75 * far) * small.a * 1.2;
    tilt.x += 1.5 * (buttress.x - 0.5) * far;
    color *= mix(1.0, (0.84 + 0.44 * buttress.z) * (0.62 + 0.38 * smoothstep(-0.1, 0.75, buttress.w)), far);
#if FINE
    float stain = texture(mottle, face / vec2(64.0, 512.0)).a;
    color *= mix(vec3(1.07, 1.04, 1.0), vec3(0.72, 0.75, 0.8), smoothstep(0.45, 0.8, stain) * (1.0 - weights.y));
#endif
    vec3 along = vec3(normal.z, 0.0, -normal.x) + vec3(weights.y, 0.0, 0.0);
    normal = normalize(normal + along * tilt.x + cross(normal, along) * tilt.y);
    return large.y * far;
}
