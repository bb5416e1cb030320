// How an impostor's pictures frame a prop. They go side by side, from level to straight down.

const float VIEWS = 4.0;

// Return half the width and height of the picture of a prop within an upright cylinder. `down` is the sine of the pitch.
vec2 card_size(float half_width, float half_height, float down) {
    return 1.06 * vec2(half_width, half_height * sqrt(max(1.0 - down * down, 0.0)) + half_width * down);
}
