"""Each streaming system can be replaced with public names alone, and the others go on working."""

import dataclasses
import math

import esper
import numpy as np
import pytest

import headwater as hw

HILLS = "12 + 6 * noise(scale=90)"


@pytest.fixture
def replaced(make_world):
    def make(height=HILLS, cells=512, **systems):
        def plugin(app):
            for name, system in systems.items():
                app.replace_system(name, system)

        world = make_world(height, cells=cells, plugins=[plugin], fields={"plants": 1})
        world.spawn(hw.Transform((10, 14, 10)), hw.Viewer(cell_pixels=20), hw.Camera())
        assert world.settle(60)
        return world

    return make


def shown(world):
    return {
        chunk.region: (entity, chunk, ground)
        for entity, chunk, ground in world.query(hw.Chunk, hw.Surface)
        if chunk.shown
    }


def area(world):
    return sum((x1 - x0) * (z1 - z0) for x0, z0, x1, z1 in shown(world))


def same_ground(world, other):
    ours, theirs = shown(world), shown(other)
    return ours.keys() == theirs.keys() and all(
        np.array_equal(ours[region][2].positions, theirs[region][2].positions) for region in ours
    )


def test_generation_that_adds_drafts_feeds_the_built_in_refinement(replaced):
    def generation(world, dt):
        for entity, chunk in world.query(hw.Chunk):
            if chunk not in drafted:
                drafted.add(chunk)
                world.add(entity, world.terrain.draft(chunk))

    drafted = set()
    assert same_ground(replaced(generation=generation), replaced())


@pytest.mark.parametrize(
    "add", [hw.World.add, lambda _, entity, surface: esper.add_component(entity, surface)]
)
def test_adding_a_surface_of_ones_own_finishes_a_chunk(replaced, add):
    def generation(world, dt):
        for entity, chunk in world.query(hw.Chunk):
            if not world.has(entity, hw.Surface):
                x0, z0, x1, z1 = chunk.region
                corners = np.array(
                    [(0, 7, 0), (0, 7, z1 - z0), (x1 - x0, 7, z1 - z0), (x1 - x0, 7, 0)], np.float32
                )
                plane = hw.Surface(
                    origin=(x0, 0.0, z0),
                    positions=corners,
                    normals=np.tile(np.float32([0, 1, 0]), (4, 1)),
                    layers=np.tile(np.uint8([255, 0, 0, 0, 0, 0]), (4, 1)),
                    tints=np.full((4, 4), 200, np.uint8),
                    depths=np.full(4, -1, np.float32),
                    triangles=np.int32([(0, 1, 2), (0, 2, 3)]),
                    own=2,
                    outline=np.zeros((0, 2), np.int32),
                    low=7.0,
                    high=7.0,
                    relief=0.0,
                )
                add(world, entity, plane)

    world = replaced(generation=generation)
    assert area(world) == 1024**2
    assert {(len(ground.positions), ground.high) for *_, ground in shown(world).values()} == {(4, 7.0)}
    assert min(chunk.level for _, chunk, _ in shown(world).values()) == 0


def test_refinement_can_change_what_the_built_in_generation_drafts(replaced):
    def refinement(world, dt):
        for entity, _, draft in world.query(hw.Chunk, hw.Draft):
            surface = world.terrain.surface(draft)
            world.add(entity, dataclasses.replace(surface, tints=np.full_like(surface.tints, 9)))

    world = replaced(refinement=refinement)
    assert same_ground(world, replaced())
    assert all((ground.tints == 9).all() for *_, ground in shown(world).values())
    assert not list(world.query(hw.Draft))
    for x in -500, 10:  # on the way back, the ground comes from the cache
        world.get(1, hw.Transform).position = x, 14, x
        assert world.settle(60)
    assert all((ground.tints == 9).all() for *_, ground in shown(world).values())


def test_scatter_can_place_models_and_chunks_do_not_wait_for_props(replaced):
    def scatter(world, dt):
        for entity, chunk, _ in world.query(hw.Chunk, hw.Surface):
            if chunk.level == 0 and not world.has(entity, set):
                trees = world.terrain.instances(chunk.region)["tree.oak"]
                world.add(
                    entity, {world.spawn(hw.Transform(at), hw.Model(trees.mesh)) for at in trees.positions}
                )

    world = replaced(scatter=scatter)
    near = [region for region, (_, chunk, _) in shown(world).items() if chunk.level == 0]
    wanted = sum(len(world.terrain.instances(region)["tree.oak"]) for region in near)
    assert area(world) == 1024**2
    assert len(list(world.query(hw.Model))) == wanted > 0


def test_culling_decides_what_is_visible_but_cannot_show_a_hidden_chunk(replaced):
    def culling(world, dt):
        for _, thing in (*world.query(hw.Chunk), *world.query(hw.GrassBatch)):
            thing.visible = thing.region[0] >= 0

    world = replaced(culling=culling)
    chunks, batches = ([row[1] for row in world.query(kind)] for kind in (hw.Chunk, hw.GrassBatch))
    assert [chunk.visible for chunk in chunks] == [chunk.shown and chunk.region[0] >= 0 for chunk in chunks]
    assert [batch.visible for batch in batches] == [batch.region[0] >= 0 for batch in batches]
    assert {batch.visible for batch in batches} == {True, False}


def test_streaming_can_keep_a_square_of_one_level_round_the_viewer(replaced):
    def streaming(world, dt):
        ((x, _, z),) = (transform.position for _, transform, _ in world.query(hw.Transform, hw.Viewer))
        wanted = {
            chunk.region: chunk for chunk in world.terrain.chunks((x - 99, z - 99, x + 99, z + 99), level=1)
        }
        for entity, chunk in world.query(hw.Chunk):
            if not wanted.pop(chunk.region, None):
                world.despawn(entity)
        for chunk in wanted.values():
            world.spawn(chunk)

    world = replaced(streaming=streaming)
    assert set(shown(world)) == {(x, z, x + 128, z + 128) for x in (-128, 0) for z in (-128, 0)}
    world.get(1, hw.Transform).position = 384, 14, 0
    assert world.settle(60)
    assert set(shown(world)) == {(x, z, x + 128, z + 128) for x in (256, 384) for z in (-128, 0)}
    assert world.spawn() == 2  # chunks take no id from the game


def test_distance_is_current_whatever_chooses_the_detail(replaced):
    def lod(world, dt):
        for _, chunk in world.query(hw.Chunk):
            chunk.split = chunk.level > 0 and chunk.distance < 40 * 2**chunk.level

    world = replaced(lod=lod)
    for position in (10, 14, 10), (-400, 90, 333):
        world.get(1, hw.Transform).position = position
        world.tick()
        x, y, z = world.get(1, hw.Camera).eye
        for (x0, z0, x1, z1), (_, chunk, ground) in shown(world).items():
            gaps = max(x0 - x, x - x1, 0), max(ground.low - y, y - ground.high, 0), max(z0 - z, z - z1, 0)
            assert chunk.distance == pytest.approx(math.hypot(*gaps))
    assert len({chunk.level for _, chunk, _ in shown(world).values()}) > 1


@pytest.mark.parametrize("how", ["despawn", "remove its Chunk", "remove its Surface", "esper"])
@pytest.mark.few("despawn", "esper")
def test_a_chunk_may_be_taken_away_at_any_moment_and_streams_in_again(make_world, replaced, how):
    def vandal(world, dt):
        chunks = [entity for entity, _ in world.query(hw.Chunk)]
        if dt and chunks:
            entity = chunks[chance.integers(len(chunks))]
            if how.startswith("remove"):
                world.remove(entity, getattr(hw, how.split()[-1]))
            else:
                (esper.delete_entity if how == "esper" else world.despawn)(entity)

    def plugin(app):
        for phase in ("input", "generate", "refine", "scatter", "cull"):
            app.add_system(vandal, phase)

    chance = np.random.default_rng(1)
    world = make_world(HILLS, cells=512, plugins=[plugin], fields={"plants": 1})
    world.spawn(hw.Transform((10, 14, 10)), hw.Viewer(cell_pixels=20), hw.Camera())
    for tick in range(40):
        world.tick()
        world.settle(0 if tick % 8 else 60)
        assert all(world.has(entity, hw.Surface) for entity, chunk in world.query(hw.Chunk) if chunk.shown)
        assert area(world) <= 1024**2
    assert world.settle(60)
    assert area(world) == 1024**2
    assert min(chunk.level for _, chunk, _ in shown(world).values()) == 0


def test_a_parent_stands_in_while_a_despawned_child_is_rebuilt(replaced):
    world = replaced()
    world.despawn(next(entity for entity, chunk, _ in shown(world).values() if chunk.level == 0))
    for _ in range(5):
        world.tick()
        assert area(world) == 1024**2


def test_chunks_that_would_overlap_are_refused(replaced):
    world = replaced()
    before = len(list(world.query(hw.Chunk)))
    for region in (0, 0, 1, 1), (500, 500, 501, 501):  # one is there already, and the other has no parent
        with pytest.raises(hw.HeadwaterError, match="spawned already, or overlaps"):
            world.spawn(*world.terrain.chunks(region))
    assert len(list(world.query(hw.Chunk))) == before
    with pytest.raises(hw.HeadwaterError, match="a Chunk is wanted"):
        world.terrain.surface((0, 0, 64, 64))


@pytest.mark.parametrize("name", ["triangles", "normals", "outline"])
def test_a_surface_whose_arrays_do_not_fit_is_refused_and_the_chunk_is_built_again(replaced, name):
    world = replaced()
    entity, _, ground = next(iter(shown(world).values()))
    wrong = {"triangles": ground.triangles + 1, "normals": ground.normals[1:], "outline": [(0, -1)]}
    with pytest.raises(hw.HeadwaterError, match=f"Surface.{name} must have the shape"):
        world.add(entity, dataclasses.replace(ground, **{name: wrong[name]}))
    assert world.settle(60)
    assert area(world) == 1024**2
