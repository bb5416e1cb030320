// What all water shares: its colour by depth, and its surface.

vec3 water_color(vec3 bed, float depth, float sunny) {
    vec3 clear = exp(-depth * vec3(4.2, 1.7, 1.3));
    float shallow = exp(-0.3 * depth); // deep water is the same colour as the open sea beyond the world's edge
    return mix(mix(DEEP_WATER, vec3(0.015, 0.2, 0.27), shallow) * daylight() * (1.0 - 0.3 * (1.0 - sunny) * sqrt(shallow)), bed, clear * 0.9);
}

#if FINE
uniform sampler2D mirror_colors;
uniform sampler2D mirror_depths;

vec3 on_screen(vec3 position) {
    vec4 clip = projection * vec4(position, 1.0);
    return 0.5 + 0.5 * clip.xyz / clip.w;
}

// Screen-space reflection: march a ray over the picture of the land, in which raw depth changes linearly.
vec3 reflection(vec3 position, vec3 way, vec3 otherwise) {
    if (dot(way, view_ahead.xyz) < 0.05) return otherwise;
    vec3 start = on_screen(position), line = on_screen(position + way * (2e4 + 50.0 * length(position))) - start;
    float end = min(1.0, (1.0 - start.y) / max(line.y, 1e-4)), clear = 0.0, blocked = end;
    bool met = false;
    for (int n = 1; n <= 24; n++) {
        float t = end * float(n * (n + 8)) / (24.0 * 32.0);
        vec3 at = start + line * t;
        float land = textureLod(mirror_depths, at.xy, 0.0).r;
        // What is nearer than the water itself only hides the ray.
        if (land < at.z && 1.0 - land < 1.15 * (1.0 - start.z)) {
            blocked = t;
            met = true;
            break;
        }
        clear = t;
    }
    for (int n = 0; n < 4 && met; n++) {
        vec3 at = start + line * 0.5 * (clear + blocked);
        if (textureLod(mirror_depths, at.xy, 0.0).r < at.z) blocked = 0.5 * (clear + blocked);
        else clear = 0.5 * (clear + blocked);
    }
    vec2 at = (start + line * blocked).xy;
    float known = met || textureLod(mirror_depths, at, 0.0).r == 1.0 ? fading(0.85, 1.0, at.y) : 0.0;
    return mix(otherwise, textureLod(mirror_colors, at, 0.0).rgb, known);
}
#endif

// A surface tilted by `ripple`, with `foam` on it, ready to blend over the bed. It carries the haze for both.
vec4 water_surface(vec3 position, vec2 ripple, float foam, float sunny, float stillness) {
    if (submerged > 0.5) return vec4(encode((vec3(0.2, 0.5, 0.6) + ripple.x) * daylight()), 1.0) * exp(-length(position) / 14.0);
    vec3 direction = normalize(position), normal = normalize(vec3(ripple.x, 3.5, ripple.y));
    vec3 mirrored = reflect(direction, normal);
    mirrored.y = abs(mirrored.y) + 0.1;
    float grazing = 1.0 - abs(dot(direction, normal));
    grazing *= grazing;
    vec3 seen = sqrt(sky_color(mirrored));
#if FINE
    // The land is reflected in calmer water than the sun is, or it would be unrecognisable.
    vec3 calm = reflect(direction, normalize(vec3(ripple.x, 11.0 - 9.0 * direction.y, ripple.y)));
    seen = mix(seen, reflection(position, vec3(calm.x, abs(calm.y), calm.z), seen), 0.85);
    float mirror = 0.1 + 0.62 * grazing * grazing + stillness * 0.26 * grazing;
#else
    float mirror = 0.07 + 0.36 * grazing * grazing + 0.14 * smoothstep(0.66, 0.72, grazing);
#endif
    // Even still water breaks the sun's image into sparkles.
    float sparkle = FINE == 1 ? smoothstep(0.45, 0.7, texture(mottle, (position.xz + eye.xz) / vec2(2.0, 1.0) + time / 16.0).g) : 0.7;
    float glint = sunny * smoothstep(0.993, 1.0, dot(normalize(mirrored), light)) * (0.2 + 0.7 * sparkle), hazy = haze(position);
    vec4 surface = mix(vec4(seen, 1.0) * mirror, vec4(sqrt(min(0.7 * skylight + 0.2 * bounce + sunlight * sunny * (0.15 + 0.4 * light.y), 1.0)), 1.0), foam);
    surface = mix(surface, vec4(sqrt(min(1.2 * sunlight, 1.0)), 1.0), glint);
#if LAMPS
    // Lamplight shows in the water's body and its foam, and each lamp lays a glittering path on the ripples.
    vec3 lamplit = lamplight(position, normal, 0.0) * (vec3(0.04, 0.07, 0.07) + 0.6 * foam);
    lamplit += lamp_glints(position, reflect(direction, normal)) * (0.25 + 0.75 * sparkle);
    surface.rgb = sqrt(surface.rgb * surface.rgb + lamplit);
    warmth = 0.0;
#endif
    return mix(surface, vec4(encode(haze_color(direction, hazy)), 1.0), hazy);
}
