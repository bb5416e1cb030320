// Render an impostor's pictures, an instance for each. The outputs are colour and coverage; and normal, tinted and leafy.
#include "frame.glsl"
#include "card.glsl"

#ifdef VERTEX
layout(location = 0) in vec4 local_and_sway;
layout(location = 1) in vec4 normal_and_leafy;
layout(location = 2) in vec4 color_and_tinted;
#if TEXTURED
layout(location = 3) in vec4 both_uvs;
out vec2 uv;
#endif
uniform vec3 bounds; // the middle, half width and half height
out vec3 color;
out vec4 traits;

void main() {
    float view = float(gl_InstanceID), angle = view / (VIEWS - 1.0) * 1.5707963;
    mat3 axes = mat3(1.0, 0.0, 0.0, 0.0, cos(angle), -sin(angle), 0.0, sin(angle), cos(angle));
    vec3 seen = (local_and_sway.xyz - vec3(0.0, bounds.x, 0.0)) * axes;
    vec2 at = seen.xy / card_size(bounds.y, bounds.z, sin(angle));
    color = color_and_tinted.rgb;
    traits = vec4(0.5 + 0.5 * (normal_and_leafy.xyz * axes).xy, color_and_tinted.a, max(normal_and_leafy.w, 0.0));
#if TEXTURED
    uv = both_uvs.xy;
#endif
    gl_Position = vec4((at.x + 2.0 * view + 1.0) / VIEWS - 1.0, at.y, -seen.z / (bounds.y + bounds.z) * 0.9, 1.0);
}
#endif

#ifdef FRAGMENT
in vec3 color;
in vec4 traits;
layout(location = 0) out vec4 first;
layout(location = 1) out vec4 second;

#if TEXTURED
#include "material.glsl"
in vec2 uv;

// A model's vertex has its alpha where a prop's says how far it is tinted.
void main() {
    vec4 base = base_color(uv, vec4(color, traits.z));
    if (is_cut_out(base.a)) discard;
    first = vec4(pow(base.rgb, vec3(1.0 / 2.2)), 1.0);
    second = vec4(mix(gl_FrontFacing ? traits.xy : 1.0 - traits.xy, vec2(0.5, 0.85), 0.6 * material[1].z), 1.0, material[1].z);
}
#else
void main() {
    first = vec4(color, 1.0);
    second = traits;
}
#endif
#endif
