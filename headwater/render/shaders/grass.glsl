// Grass blades, fetched from their tile's buffer by vertex id, and lit like the ground at their roots.
#include "frame.glsl"

#ifdef VERTEX
#include "light.glsl"
#include "meadow.glsl"
#include "wind.glsl"

uniform usamplerBuffer instances; // two texels for each record of `BLADE`
uniform vec4 shape[CORNERS];      // position and sway
uniform vec4 place;               // the tile's origin, and how far its grass has grown in
uniform vec2 thinning;            // the distances at which thinning begins, and at which no blades are left

flat out int index;
out vec3 root;
out vec3 upright; // the vertex from its root, before the wind
out vec3 albedo;
centroid out vec3 shaded;

const float EASING = 1.3, HEIGHT = 0.42;

// The same curve as in `blades.py`, which drops a blade only once this has shrunk it away.
float share_kept(float range) {
    float nearness = thinning.x / max(range, thinning.x);
    return EASING * nearness * nearness * clamp(2.0 - 2.0 * range / thinning.y, 0.0, 1.0);
}

void main() {
    index = gl_VertexID / CORNERS;
    vec4 corner = shape[gl_VertexID - index * CORNERS];
    vec4 first = uintBitsToFloat(texelFetch(instances, 2 * index));
    uvec4 second = texelFetch(instances, 2 * index + 1);
    vec4 ground = vec4((uvec4(second.x) >> uvec4(0u, 8u, 16u, 24u)) & 255u) / 255.0;
    vec3 normal = normalize(vec3((ivec3(second.y) << ivec3(24, 16, 8)) >> 24));
    vec2 facing = vec2((ivec2(second.z) << ivec2(16, 0)) >> 16) / 32767.0;
    vec2 size = vec2((uvec2(second.w) >> uvec2(0u, 16u)) & 65535u) / 1024.0;
    root = first.xyz + place.xyz;
    albedo = decode(ground.rgb);

    // The fewer that are kept, the broader each is.
    float range = length(root), whole = clamp((share_kept(range) / first.w - 1.0) / (EASING - 1.0), 0.0, 1.0);
    size *= whole * place.w * vec2(clamp(range / thinning.x, 1.0, 2.0), 1.0);
    // A lone leaf turns its face to the eye.
    vec2 side = CORNERS == 3 ? normalize(vec2(-root.z, root.x)) : vec2(-facing.y, facing.x);
    vec2 across = (side * corner.x - facing * corner.z) * size.x;
    upright = vec3(across.x, corner.y * size.y, across.y);
    float push = wind(root, 9.0 * facing.x + 40.0 * corner.x), up = corner.y / HEIGHT;
    vec3 position = root + upright + (DOWNWIND - vec3(0.0, 0.3 * push, 0.0)) * push * corner.w * size.y;
    position.y -= (1.0 - up) * dot(across, normal.xz) / max(normal.y, 0.25); // its foot follows the slope

    // Near the eye a blade runs from a dark foot to a pale tip; further off it is all the ground's colour.
    float near = fading(0.25 * thinning.y, thinning.y, range);
    vec3 color = meadow(albedo, textureLod(mottle, (root.xz + eye.xz) / 128.0, 0.0) - 0.5);
    vec3 shading = mix(vec3(0.55, 0.62, 0.6), vec3(1.5, 1.36, 1.05) + 0.22 * push, FINE == 1 ? up : 0.25 + up) * (1.0 + 0.16 * facing.y);
    float sunny = unshadowed(root + vec3(0.0, 0.1 + 0.5 * upright.y, 0.0), normal) * over_mountains(among_mountains(root));
    vec4 air = air_at(root);
    color *= mix(vec3(1.0), shading, near);
    color = lit(color, normal, ground.a, 1.0, sunny) + color * lamplight(root, normal, 0.2);
    shaded = encode(mix(color, air.rgb, air.a));
    gl_Position = projection * vec4(position, 1.0);
}
#endif

#ifdef FRAGMENT
centroid in vec3 shaded;
out vec4 pixel;

void main() {
    pixel = vec4(shaded, 1.0);
}
#endif
