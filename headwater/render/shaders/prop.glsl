// A prop's mesh. Without FINE it is lit at its vertices.
#include "frame.glsl"
#include "light.glsl"

const vec3 WINDOW_LIGHT = vec3(1.25, 0.62, 0.16);

#ifdef VERTEX
#include "instance.glsl"
#include "wind.glsl"

layout(location = 0) in vec4 local_and_sway;
layout(location = 1) in vec4 normal_and_leafy;
layout(location = 2) in vec4 color_and_tinted;
layout(location = 3) in vec4 grains_and_gait;
uniform vec2 first_and_half_width;

flat out int index;
flat out vec2 shows;
centroid out vec3 position;
centroid out vec3 albedo;
centroid out vec4 normal_and_lift;
centroid out vec2 leafy_and_clear;
out vec4 air;
out vec3 shaded;
out vec3 local;
out vec3 grains;
out float glowing;

void main() {
    index = int(first_and_half_width.x) + gl_InstanceID;
    Instance prop = instance(index);
    float swing = prop.stride * (grains_and_gait.w * 255.0 - 128.0) / 127.0;
    position = prop.root + turned(prop.pose, (local_and_sway.xyz + vec3(0.0, 0.0, swing)) * prop.scale);
#if !CASTING
    float push = wind(prop.root, 40.0 * prop.pose.y + dot(local_and_sway.xyz, vec3(0.9, 0.5, 0.7)));
    position += DOWNWIND * push * local_and_sway.w * prop.scale.y;
    vec3 normal = normalize(turned(prop.pose, normal_and_leafy.xyz / prop.scale));
    float leafy = max(normal_and_leafy.w, 0.0);
    // Each house lights its windows at its own moment of the dusk.
    glowing = max(-normal_and_leafy.w, 0.0) * fading(-0.02, 0.0, sun.y - 0.1 * fract(9.0 * prop.pose.y));
    albedo = decode(color_and_tinted.rgb * mix(vec3(1.0), prop.tint, color_and_tinted.a));
    normal_and_lift = vec4(normal, lift_of(prop, first_and_half_width.y) * leafy);
    leafy_and_clear = vec2(leafy, unclouded(prop.root));
    air = air_at(prop.root);
    // Foliage that the eye is about to enter thins out.
    shows = prop.shows * (leafy * lift_of(prop, first_and_half_width.y) > 0.3 ? smoothstep(0.9, 1.7, length(position)) : 1.0);
    // Beds are projected along the world's axes, as the normal is.
    local = grains_and_gait.xy == vec2(0.0) ? position - prop.root : local_and_sway.xyz * prop.scale;
    grains = grains_and_gait.xyz;
#if !FINE
    float sunny = leafy_and_clear.y * unshadowed(position + light * normal_and_lift.w, normal);
    shaded = mix(lit_prop(albedo, normal, leafy, normalize(position), sunny) + glowing * WINDOW_LIGHT, air.rgb, air.a);
    warmth = min(4.0 * glowing, 1.0);
    if (LAMPS == 0) shaded = encode(shaded); // lamps are added at each pixel
#endif
#endif
    gl_Position = projection * vec4(position, 1.0);
}
#endif

#if defined(FRAGMENT) && CASTING
void main() {}
#elif defined(FRAGMENT)
flat in vec2 shows;
out vec4 pixel;
#if FINE || LAMPS
centroid in vec3 position;
centroid in vec3 albedo;
centroid in vec4 normal_and_lift;
centroid in vec2 leafy_and_clear;
in vec4 air;
in float glowing;
#endif
#if FINE
in vec3 local;
in vec3 grains;
#include "rock.glsl"

// Furrows that run up a trunk, or the pits and lichen of a stone.
void roughen(inout vec3 color, inout vec3 normal) {
    vec3 at = local * mix(vec3(0.3), vec3(1.1, 0.09, 1.1), grains.x);
    vec4 grain = texture(mottle, vec2(at.x + 0.4 * at.z, at.y)) + texture(mottle, vec2(at.z - 0.4 * at.x, at.y + (0.2 + grains.y) * at.x) + 0.5) - 1.0;
    float furrow = smoothstep(0.0, 0.16, abs(grain.r));
    color *= 1.0 + grains.x * (0.6 * furrow - 0.42 + 0.4 * grain.g) + grains.y * (0.3 * grain.g + 0.2 * smoothstep(0.16, 0.2, grain.b));
    normal += (grains.x + grains.y) * 0.55 * grain.rba;
}
#else
in vec3 shaded;
#endif

void main() {
#if FINE
    vec3 normal = normalize(normal_and_lift.xyz), color = albedo;
    float sunny = leafy_and_clear.y * unshadowed(position + light * normal_and_lift.w, normal);
    if (grains.z > 0.0) {
        vec3 bedded = color, chiselled = normal;
        rock_face(local, length(position), texture(mottle, (local.xy + local.zz) / 128.0) - 0.5, bedded, chiselled);
        color = mix(color, bedded, grains.z);
        normal = mix(normal, chiselled, grains.z);
    }
    roughen(color, normal);
    normal = normalize(normal);
    color = lit_prop(color, normal, leafy_and_clear.x, normalize(position), sunny) + color * lamplight(position, normal, leafy_and_clear.x);
    warmth = max(warmth, min(4.0 * glowing, 1.0));
    pixel = vec4(encode(mix(color + glowing * WINDOW_LIGHT, air.rgb, air.a)), 1.0);
#elif LAMPS
    vec3 lamplit = albedo * lamplight(position, normalize(normal_and_lift.xyz), leafy_and_clear.x);
    warmth = max(warmth, min(4.0 * glowing, 1.0));
    pixel = vec4(encode(shaded + lamplit * (1.0 - air.a)), 1.0);
#else
    pixel = vec4(shaded, 1.0);
#endif
    if (dissolved(shows)) discard; // last, since a texture's derivatives are undefined after it
}
#endif
