// Rivers, lakes and falls.
#include "frame.glsl"

#ifdef VERTEX
layout(location = 0) in vec4 local_and_depth;
layout(location = 1) in vec4 flow_foam_form;
layout(location = 2) in float slot;
uniform samplerBuffer slots;
flat out vec2 shows;
out vec4 position_and_depth;
out vec4 motion;

void main() {
    vec3 position = local_and_depth.xyz + texelFetch(slots, 2 * int(slot)).xyz;
    vec3 shows_and_level = texelFetch(slots, 2 * int(slot) + 1).xyz;
    shows = shows_and_level.xy;
    // However far away, a ribbon stays a pixel wide.
    if (flow_foam_form.w < 0.0) position.xz += vec2(-flow_foam_form.y, flow_foam_form.x) * (-2.0 * flow_foam_form.w - 3.0) * 0.45 * pixel_size * length(position);
    position_and_depth = vec4(position, local_and_depth.w);
    motion = flow_foam_form;
    // A ribbon only roughly follows its coarse ground, so it is drawn from a little nearer.
    if (motion.w < 0.0) position *= max(1.0 - 2.5 * exp2(shows_and_level.z) / length(position) - 0.002, 0.7);
    gl_Position = projection * vec4(position, 1.0);
}
#endif

#ifdef FRAGMENT
#include "light.glsl"
#include "waves.glsl"

in vec4 position_and_depth;
in vec4 motion;
flat in vec2 shows;
out vec4 pixel;

// Flow-mapped noise. Two copies cross-fade, each restarting while the other shows.
vec4 drifting(vec2 at, vec2 flow, float size) {
    float phase = fract(time / 2.0), fade = abs(2.0 * phase - 1.0);
    vec4 a = texture(mottle, (at - flow * phase * 2.0) / size + time / 256.0) - 0.5;
    vec4 b = texture(mottle, (at - flow * fract(phase + 0.5) * 2.0) / size + 0.5 - time / 256.0) - 0.5;
    return mix(a, b, fade) * inversesqrt(1.0 - 2.0 * fade * (1.0 - fade));
}

void main() {
    vec3 position = position_and_depth.xyz, at = position + eye;
    float depth = position_and_depth.w, falling = step(0.5, motion.w), churn = motion.z;
    vec2 flow = motion.xy * (0.9 + 1.6 * min(churn, 1.0));
    vec4 waves = drifting(at.xz, flow, 16.0);
#if FINE
    waves = 0.75 * waves + 0.55 * drifting(at.xz, flow, 4.0);
#endif
    // On a fall, streaks run down the sheet.
    float along = abs(motion.x) > abs(motion.y) ? at.z : at.x;
    float streak = texture(mottle, vec2(along / 8.0, at.y / 64.0 + time / 8.0)).r;

    float ribbon = step(motion.w, -0.5), lace = churn * 0.4 - 0.37 + waves.b + 0.11 * length(motion.xy);
    // A torrent is white in steps, with darker water between them.
    lace = smoothstep(0.0, 0.14 + 0.1 * churn, lace - 0.3 * smoothstep(0.4, 0.9, churn) * fading(1.0, 1.6, churn) * abs(2.0 * fract(at.y / 0.9 + waves.a) - 1.0));
    float foam = mix(lace * (0.25 + 0.6 * smoothstep(0.0, 0.5, churn)), 0.3 * min(churn, 1.0) + 0.6 * max(churn - 1.0, 0.0), ribbon);
    foam *= 1.0 - 0.45 * smoothstep(1.2, 2.0, churn) * fading(-0.15, 0.1, waves.a + 0.5 * waves.r); // it boils
    foam = mix(foam, 0.25 + 0.7 * smoothstep(0.34, 0.62, streak), falling);
    float sunny = FINE == 1 ? unshadowed(position, vec3(0.0, 1.0, 0.0)) * over_mountains(among_mountains(position)) : 0.8;
    pixel = water_surface(position, waves.rg * (0.25 + 1.05 * length(motion.xy)), foam, sunny, 1.0 - length(motion.xy));
    if (ribbon + falling > 0.5) {
        vec3 body = encode(water_color(vec3(0.5, 0.45, 0.3) * daylight(), 1.4, 1.0) + vec3(0.12, 0.16, 0.2) * daylight() * falling);
        pixel += vec4(body, 1.0) * (1.0 - pixel.a);
    }
#if FINE
    // A fall parts into strands, through which the rock shows, and it frays at its edges.
    float strands = texture(mottle, vec2(along / 16.0, at.y / 512.0)).g - 0.5, drops = texture(mottle, vec2(along / 2.0, at.y / 16.0 + time / 2.0)).b - 0.5;
    pixel *= 1.0 - falling * fading(-0.1, 0.22, min(depth, 0.3) - 0.1 + 0.9 * strands + 0.7 * (streak - 0.5) + 0.6 * drops);
#endif
    if (depth < 0.0 || (ribbon > 0.5 && position.y < sea_height - 0.1) || dissolved(shows)) discard;
}
#endif
