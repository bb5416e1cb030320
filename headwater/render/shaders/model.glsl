// A part of a model from a file: skinned, textured, and lit as props are.
#include "frame.glsl"
#include "light.glsl"

#ifdef VERTEX
#define PASSED out
#else
#define PASSED in
#endif
flat PASSED vec4 shows_lift_clear;
flat PASSED vec4 air;
flat PASSED vec4 tint_and_mirror;
centroid PASSED vec3 position;
centroid PASSED vec3 normal;
centroid PASSED vec4 shade;
PASSED vec4 uvs;

#ifdef VERTEX
#include "instance.glsl"
#include "wind.glsl"

layout(location = 0) in vec4 local_and_sway;
layout(location = 1) in vec4 rest_normal;
layout(location = 2) in vec4 shade_and_alpha;
layout(location = 3) in vec4 both_uvs;
layout(location = 4) in vec3 bind_position;
layout(location = 5) in vec4 bind_normal;
layout(location = 6) in vec4 bone_numbers;
layout(location = 7) in vec4 bone_weights;
uniform vec2 first_and_half_width;
uniform isamplerBuffer poses; // for each instance its first bone; or -1 at rest, and -2 if it is scattered too
uniform samplerBuffer bones;  // three rows of a matrix for each

flat out int index;

vec4 blended_row(int first, int row) {
    ivec4 at = 3 * (first + ivec4(bone_numbers)) + row;
    return texelFetch(bones, at.x) * bone_weights.x + texelFetch(bones, at.y) * bone_weights.y
        + texelFetch(bones, at.z) * bone_weights.z + texelFetch(bones, at.w) * bone_weights.w;
}

void main() {
    index = int(first_and_half_width.x) + gl_InstanceID;
    Instance prop = instance(index);
    int pose = texelFetch(poses, index).x;
    vec3 local = local_and_sway.xyz, facing = rest_normal.xyz;
    if (pose >= 0) {
        mat3x4 rows = mat3x4(blended_row(pose, 0), blended_row(pose, 1), blended_row(pose, 2));
        local = vec4(bind_position, 1.0) * rows;
        facing = vec4(bind_normal.xyz, 0.0) * rows;
    }
    position = prop.root + turned(prop.pose, local * prop.scale);
    shade = shade_and_alpha;
    uvs = both_uvs;
#if !CASTING
    if (pose == -2) position += DOWNWIND * local_and_sway.w * prop.scale.y * wind(prop.root, 40.0 * prop.pose.y + dot(local / first_and_half_width.y, vec3(0.9, 0.5, 0.7)));
    normal = normalize(turned(prop.pose, facing / prop.scale) + 1e-20);
    shows_lift_clear = vec4(prop.shows, lift_of(prop, first_and_half_width.y), unclouded(prop.root));
    air = air_at(prop.root);
    tint_and_mirror = vec4(decode(prop.tint * 0.5) / decode(vec3(0.5)), sign(prop.scale.x * prop.scale.y * prop.scale.z));
#endif
    gl_Position = projection * vec4(position, 1.0);
}
#endif

#ifdef FRAGMENT
#include "material.glsl"

#if CASTING
void main() {
    if (is_cut_out(base_color(uvs.xy, shade).a)) discard;
}
#else
uniform vec3 one_sided_and_blended;
out vec4 pixel;

void main() {
    vec4 base = base_color(uvs.xy, shade);
    vec3 color = base.rgb * tint_and_mirror.rgb, emitted = material[0].rgb * decode(texture(emissive_texture, uvs.zw).rgb);
    float side = gl_FrontFacing ? tint_and_mirror.w : -tint_and_mirror.w, leafy = material[1].z;
    if (is_cut_out(base.a) || dissolved(shows_lift_clear.xy) || side * one_sided_and_blended.x < 0.0) discard;
    // A leaf card is lit as the plant is, from above, and not as the flat sheet that it is.
    vec3 outward = normalize(normalize(normal) * side + vec3(0.0, 0.9 * leafy, 0.0));
    float sunny = shows_lift_clear.w * unshadowed(position + light * (0.04 + shows_lift_clear.z * leafy), outward);
    vec3 lit_color = lit_prop(color, outward, leafy, normalize(position), sunny) + color * lamplight(position, outward, leafy);
    warmth = max(max(warmth, material[0].w), min(4.0 * (emitted.r + emitted.g + emitted.b), 1.0));
    float alpha = mix(1.0, base.a, one_sided_and_blended.y);
    pixel = vec4(encode(mix(mix(lit_color, color, material[0].w) + emitted, air.rgb, air.a)), 1.0) * alpha;
}
#endif
#endif
