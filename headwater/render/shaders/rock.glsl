// Rock: blocks at two sizes, in beds of slightly different colour.

uniform sampler2D facets;

// How much of the projection along each axis a face takes.
vec3 plane_weights(vec3 normal) {
    vec3 weights = normal * normal;
    weights *= weights;
    weights *= weights;
    return weights / (weights.x + weights.y + weights.z);
}

// The blocks, projected along each axis and blended, so that no face stretches them.
vec4 triplanar_facets(vec3 at, vec3 weights, float size) {
    vec3 uvw = at / vec3(size, size * 0.5, size);
    return texture(facets, uvw.zy) * weights.x + texture(facets, uvw.xz) * weights.y
        + texture(facets, uvw.xy + 0.37) * weights.z;
}

// Shades `color`, and tilts `normal` to the block's face.
void rock_face(vec3 at, float range, inout vec3 color, inout vec3 normal) {
    vec3 weights = plane_weights(normal);
    vec4 large = triplanar_facets(at, weights, 256.0);
    vec2 tilt = (large.xy - 0.5) * vec2(0.7, 0.9);
    float tone = 0.84 + 0.3 * large.z;
    float near = smoothstep(420.0, 80.0, range);
#if FINE
    vec4 block = triplanar_facets(at, weights, 32.0);
#else
    vec4 block = texture(facets, vec2(weights.x > weights.z ? at.z : at.x, weights.y > 0.5 ? at.z : at.y * 2.0) / 32.0);
#endif
    tilt += (block.xy - 0.5) * (0.3 + 0.55 * near);
    tone *= (0.86 + 0.28 * block.z) * mix(1.0, 0.66 + 0.34 * smoothstep(0.0, 0.3, block.w), near);
    vec4 bed = texture(mottle, vec2((at.x + at.z) / 8192.0, at.y / 256.0 + 0.012 * large.z));
    color *= tone * mix(vec3(0.76, 0.79, 0.85), vec3(1.18, 1.09, 0.95), smoothstep(0.25, 0.75, bed.r));
    vec3 along = vec3(normal.z, 0.0, -normal.x) + vec3(weights.y, 0.0, 0.0);
    normal = normalize(normal + along * tilt.x + cross(normal, along) * tilt.y);
}
