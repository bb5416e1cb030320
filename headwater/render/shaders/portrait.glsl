// Render an impostor's pictures, an instance for each. The outputs are colour and coverage; and normal, tinted and leafy.
#include "frame.glsl"
#include "card.glsl"

#ifdef VERTEX
layout(location = 0) in vec4 local_and_sway;
layout(location = 1) in vec4 normal_and_leafy;
layout(location = 2) in vec4 color_and_tinted;
uniform vec3 bounds; // the middle, half width and half height
out vec3 color;
out vec4 traits;

void main() {
    float view = float(gl_InstanceID), angle = view / (VIEWS - 1.0) * 1.5707963;
    mat3 axes = mat3(1.0, 0.0, 0.0, 0.0, cos(angle), -sin(angle), 0.0, sin(angle), cos(angle));
    vec3 seen = (local_and_sway.xyz - vec3(0.0, bounds.x, 0.0)) * axes;
    vec2 at = seen.xy / card_size(bounds.y, bounds.z, sin(angle));
    color = color_and_tinted.rgb;
    traits = vec4(0.5 + 0.5 * (normal_and_leafy.xyz * axes).xy, color_and_tinted.a, normal_and_leafy.w);
    gl_Position = vec4((at.x + 2.0 * view + 1.0) / VIEWS - 1.0, at.y, -seen.z / (bounds.y + bounds.z) * 0.9, 1.0);
}
#endif

#ifdef FRAGMENT
in vec3 color;
in vec4 traits;
layout(location = 0) out vec4 first;
layout(location = 1) out vec4 second;

void main() {
    first = vec4(color, 1.0);
    second = traits;
}
#endif
