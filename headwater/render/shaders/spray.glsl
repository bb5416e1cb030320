// Spray at the feet of waterfalls: puffs that rise, spread and fade.
#include "frame.glsl"

#ifdef VERTEX
#include "light.glsl"

layout(location = 0) in vec2 corner; // x is 0 or 1, plus twice the puff's number
uniform vec3 feet[FALLS];
uniform vec3 sizes[FALLS]; // half the fall's width, and its drop
out vec4 on_puff;          // from -1 to 1, and where its noise is
out vec4 color;

void main() {
    int puff = int(corner.x / 2.0), fall = puff / PUFFS;
    vec3 luck = fract(float(puff % PUFFS + 1) * vec3(0.618, 0.7549, 0.5698)) - 0.5;
    float age = fract(time / 4.0 + float(puff) / float(PUFFS)), strength = sqrt(sizes[fall].y);
    float radius = (0.55 * strength + 0.35 * sizes[fall].x) * (0.6 + age);
    vec3 middle = feet[fall] + vec3(luck.y, 0.0, luck.z) * (2.0 * sizes[fall].x + strength * age);
    middle.y += 0.55 * radius + strength * age * (0.6 + luck.x);
    on_puff = vec4(2.0 * fract(corner.x / 2.0) * 2.0 - 1.0, 2.0 * corner.y - 1.0, luck.xy);
    vec3 position = middle + radius * (normalize(view_right.xyz) * on_puff.x + normalize(view_up.xyz) * on_puff.y);
    vec4 air = air_at(middle);
    vec3 shade = 0.8 * skylight + 0.3 * bounce + 0.4 * sunlight * unclouded(middle) * unshadowed(middle, vec3(0.0));
    float shown = 2.6 * age * (1.0 - age) * smoothstep(1.0, 5.0, length(middle)) * fading(250.0, 400.0, length(middle));
    color = vec4(encode(mix(shade, air.rgb, air.a)), shown);
    gl_Position = projection * vec4(position * max(1.0 - 0.6 * radius / length(middle), 0.3), 1.0); // clear of the wall
}
#endif

#ifdef FRAGMENT
in vec4 on_puff;
in vec4 color;
out vec4 pixel;

void main() {
    float wisps = texture(mottle, 0.07 * on_puff.xy + on_puff.zw).r;
    pixel = vec4(color.rgb, 1.0) * color.a * fading(0.0, 1.0, dot(on_puff.xy, on_puff.xy) + 0.3 * (1.0 - wisps)) * 1.6 * wisps;
}
#endif
