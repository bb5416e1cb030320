"""The mixed sound, as samples."""

import dataclasses
import io

import numpy as np
import pytest
import soundfile

import headwater as hw


def only(world, *kinds):
    for field in dataclasses.fields(hw.Ambience):
        setattr(world.resource(hw.Ambience), field.name, float(field.name in kinds))


def heard(world, position, yaw=0, seconds=1.0):
    """The level in each ear."""
    listener = world.spawn(hw.Transform(position, yaw=yaw), local=True)
    return hw.Mixer(world, listener).mix(seconds).std(axis=0)


def tone(path, hertz=440, rate=22_050):
    soundfile.write(path, np.sin(np.arange(rate // 2) * 2 * np.pi * hertz / rate) / 2, rate)
    return path


def test_a_river_is_louder_near_it_and_comes_from_its_side(make_world):
    world = make_world("20 - z / 100", cells=600, shapes=[hw.shapes.River([(0, -500), (0, 500)])])
    only(world, "rivers")
    levels = [heard(world, (x, 22, 0)).sum() for x in (4, 15, 50, 120, 300)]
    assert (np.diff(levels) < 0).all() and levels[0] > 0.05 and levels[-1] == 0
    (left, right), (left_behind, right_behind) = (heard(world, (15, 22, 0), yaw) for yaw in (0, 180))
    assert left > 1.8 * right and right_behind > 1.8 * left_behind


def test_a_waterfall_is_heard_over_the_rest_from_far_off(continent):
    falls = np.vstack([river.falls for _, river in continent.query(hw.River)])
    brink = falls[falls[:, 3].argmax(), :3]
    others = falls[np.linalg.norm(falls[:, :3] - brink, axis=1) > 0, :3]
    ways = np.array([(1, 0, 0), (-1, 0, 0), (0, 0, 1), (0, 0, -1)])
    way = max(ways, key=lambda way: np.linalg.norm(others - brink - 200 * way, axis=1).min(initial=1e9))
    only(continent, "falls")
    near, far = (heard(continent, brink + away * way, seconds=11).sum() for away in (20, 200))
    only(continent, "wind", "rivers")
    assert near > 2 * far and far > 0.4 * heard(continent, brink + 200 * way, seconds=11).sum()


def test_surf_is_at_the_shore_and_wind_is_on_high(make_world):
    world = make_world("x / 20", cells=2000)
    only(world, "surf")
    (left, right), inland = heard(world, (15, 2, 0)), heard(world, (600, 32, 0))
    assert left > 1.5 * right > 0.01 and not inland.any()
    only(world, "wind")
    assert heard(world, (600, 900, 0))[0] > 4 * heard(world, (600, 32, 0))[0] > 0


def test_birds_sing_by_biome_and_by_day(make_world):
    def level(biome, hour):
        world = make_world(biomes=[biome], plugins=["climates"])
        world.resource(hw.TimeOfDay).hour = hour
        only(world, "birds")
        mixer = hw.Mixer(world, world.spawn(hw.Transform((0, 3, 0))))
        return np.mean([mixer.mix(0.5).var() for _ in range(120)])

    assert level("forest", 12) > 2 * level("forest", 0) and level("desert", 12) == 0


def test_footsteps_keep_pace_and_differ_by_layer(make_world):
    def brightness(layer, speed):
        world = make_world(shapes=[hw.shapes.Paint([(-90, -90), (90, -90), (90, 90), (-90, 90)], layer)])
        only(world, "footsteps")
        mixer = hw.Mixer(world, world.spawn(hw.Transform((0, 2, 0)), hw.Walker(move=(speed, 0))))
        samples = np.concatenate([world.tick(0.1) or mixer.mix(0.1)[:, 0] for _ in range(30)])
        return np.diff(samples).std() / (samples.std() + 1e-9)

    assert brightness("sand", 3) > 2 * brightness("earth", 3) > 0 == brightness("sand", 0)


@pytest.mark.parametrize("name", ["a.wav", "a.ogg", "a.flac"])
def test_a_sound_has_its_pitch_its_side_and_its_range(make_world, tmp_path, name):
    world = make_world()
    only(world)
    source = world.spawn(hw.Transform((10, 2, 0)), hw.Sound(tone(tmp_path / name), loop=True))
    samples = hw.Mixer(world, world.spawn(hw.Transform((0, 2, 0)))).mix(2)
    assert (
        np.abs(np.fft.rfft(samples[:, 1])).argmax() == 880 and samples[:, 1].std() > 3 * samples[:, 0].std()
    )
    assert not heard(world, (41, 2, 0)).any()
    world.remove(source, hw.Transform)
    assert heard(world, (900, 2, 0)) == pytest.approx([0.354, 0.354], abs=0.02)


def test_a_sound_plays_once_again_when_asked_and_not_again_after_a_load(make_world, tmp_path):
    def loud_tenths(world):
        return sum(world.tick(0.1) or mixer.mix(0.1).std() > 0.1 for _ in range(15))

    world = make_world()
    only(world)
    mixer = hw.Mixer(world, world.spawn(hw.Transform(), sound := hw.Sound(tone(tmp_path / "a.wav"))))
    assert loud_tenths(world) == 5
    world.save(file := io.BytesIO())
    sound.time = 0
    assert loud_tenths(world) == 5
    (tmp_path / "a.wav").unlink()
    world.restore(io.BytesIO(file.getvalue()))
    assert loud_tenths(world) == 0
    world.get(mixer.listener, hw.Sound).time = 0
    assert loud_tenths(world) == 5


def test_many_loud_sounds_do_not_clip(make_world, tmp_path):
    world = make_world()
    world.spawn_many(100, hw.Sound(tone(tmp_path / "a.wav"), 3))
    assert 0.9 < np.abs(hw.Mixer(world, world.spawn(hw.Transform())).mix(0.2)).max() <= 1


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda path: None, "cannot read"),
        (lambda path: path.write_bytes(tone(path).read_bytes()[:30]), "damaged"),
        (lambda path: soundfile.write(path, np.zeros(0), 8000), "no samples"),
        (lambda path: soundfile.write(path, np.zeros(601 * 100), 100), "limit of 600 seconds"),
    ],
)
def test_a_bad_file_is_named_with_no_audio_device(make_world, tmp_path, make, message):
    make(tmp_path / "a.wav")
    world = make_world()
    world.spawn(hw.Sound(tmp_path / "a.wav"))
    with pytest.raises(hw.HeadwaterError, match=f"the Sound of entity 1: .*{message}"):
        world.tick()
