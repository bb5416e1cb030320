// A far prop, as a billboard that faces the eye, or the light in a shadow map.
// Without FINE it is lit at its corners, as a sphere would be.
#include "frame.glsl"
#include "card.glsl"
#include "light.glsl"

#ifdef VERTEX
#include "instance.glsl"

out vec2 at;
flat out vec4 views; // the two nearest pictures, the weight of the second, and the texture layer
flat out vec2 shows;
flat out vec4 tint_and_mirror;
flat out vec3 back;
flat out vec4 air;
out float sunny;
out vec3 lamplit;
out vec3 brightness;

void main() {
    Instance prop = instance(gl_VertexID >> 2);
    vec2 corner = vec2(ivec2(gl_VertexID, gl_VertexID >> 1) & 1) * 2.0 - 1.0;
    vec3 middle = prop.root + vec3(0.0, prop.pose.x * prop.scale.y, 0.0);
    back = CASTING == 1 ? light : -normalize(middle);
    vec3 right = normalize(vec3(back.z, 0.0, -back.x) + 1e-6);
    float down = clamp(back.y, 0.0, 1.0), view = asin(down) / 1.5707963 * (VIEWS - 1.0);
    // Half of them are mirrored, and each turns to the next picture at its own angle.
    float chance = fract(prop.tint.r * 1187.3 + prop.scale.x / prop.scale.y * 917.0), mirror = chance < 0.5 ? -1.0 : 1.0;
    vec2 size = card_size(prop.pose.y * prop.scale.x, prop.pose.z * prop.scale.y, down) * corner;
    vec3 position = middle + right * size.x + cross(back, right) * size.y;
    at = 0.5 + 0.5 * corner * vec2(mirror, 1.0);
#if FINE && !CASTING
    views = vec4(floor(view), min(floor(view) + 1.0, VIEWS - 1.0), fract(view), prop.pose.w);
#else
    views = vec4(floor(view + 0.4 + 0.2 * chance), 0.0, 0.0, prop.pose.w);
#endif
#if !CASTING
    shows = prop.shows;
    tint_and_mirror = vec4(prop.tint, mirror);
    air = air_at(prop.root);
    sunny = unclouded(prop.root) * unshadowed(mix(middle, position, 0.45) + light * lift_of(prop, prop.pose.y) * 1.5, vec3(0.0));
    lamplit = lamplight(position, back, 1.0);
#if !FINE
    vec3 bulge = right * corner.x + cross(back, right) * corner.y, white = vec3(0.5);
    brightness = lit_prop(white, normalize(0.8 * bulge + back), 1.0, -back, sunny) + lit_prop(white, normalize(bulge + vec3(0.0, 0.5, 0.0)), 1.0, -back, sunny);
    brightness *= mix(vec3(0.9), vec3(0.42, 0.5, 0.55), max(-corner.y, 0.0) * (1.0 - down) * min(lift_of(prop, prop.pose.y), 1.0));
    brightness += lamplit;
    // Light and haze are applied to sRGB, by matching what they do to a middling green.
    vec3 middling = vec3(0.33, 0.48, 0.24), hazed = encode(mix(vec3(0.0), air.rgb, air.a));
    brightness = (encode(mix(decode(middling * prop.tint) * brightness, air.rgb, air.a)) - hazed) / middling;
    air.rgb = hazed;
#endif
    // It is drawn from a little nearer, so that the slope that it stands on does not cut it.
    position *= max(1.0 - lift_of(prop, prop.pose.y) / length(position), 0.5);
#endif
    gl_Position = projection * vec4(position, 1.0);
}
#endif

#ifdef FRAGMENT
in vec2 at;
flat in vec4 views;
uniform sampler2DArray impostor_colors;

vec4 picture(sampler2DArray pictures) {
    vec4 first = texture(pictures, vec3((at.x + views.x) / VIEWS, at.y, views.w));
#if FINE && !CASTING
    return mix(first, texture(pictures, vec3((at.x + views.y) / VIEWS, at.y, views.w)), views.z);
#else
    return first;
#endif
}

#if CASTING
void main() {
    if (picture(impostor_colors).a < 0.4) discard;
}
#elif !FINE
flat in vec2 shows;
flat in vec4 air;
in vec3 brightness;
out vec4 pixel;

void main() {
    vec4 color = picture(impostor_colors);
    if (color.a < 0.38 || dissolved(shows)) discard;
    pixel = vec4(color.rgb / color.a * brightness + air.rgb, 1.0);
}
#else
flat in vec2 shows;
flat in vec4 tint_and_mirror;
flat in vec3 back;
flat in vec4 air;
in float sunny;
in vec3 lamplit;
uniform sampler2DArray impostor_normals;
out vec4 pixel;

void main() {
    vec4 color = picture(impostor_colors), traits = picture(impostor_normals);
    if (color.a < 0.12 || dissolved(shows)) discard;
    traits /= color.a;
    vec2 slope = (2.0 * traits.xy - 1.0) * vec2(tint_and_mirror.w, 1.0);
    vec3 right = normalize(vec3(back.z, 0.0, -back.x) + 1e-6);
    vec3 normal = right * slope.x + cross(back, right) * slope.y + back * sqrt(max(0.9 - dot(slope, slope), 0.0));
    vec3 albedo = decode(color.rgb / color.a * mix(vec3(1.0), tint_and_mirror.rgb, traits.z));
    vec3 shaded = lit_prop(albedo, normal, traits.w, -back, clamp(sunny, 0.0, 1.0)) + albedo * lamplit;
    pixel = vec4(encode(mix(shaded, air.rgb, air.a)), smoothstep(0.1, 0.65, color.a));
}
#endif
#endif
