"""Draw the models that come from files: part by part, with their textures, bones and alpha."""

from typing import NamedTuple

import numpy as np
from PIL import Image

from headwater.arrays import ByteArray, Float32Array, Int32Array
from headwater.components.asset import Asset, Material, Texture
from headwater.render import textures
from headwater.render.buffers import BufferTexture, DrawStats, MeshPool, MeshRange
from headwater.render.context import delete, gl, limit
from headwater.render.program import Program, bind_texture
from headwater.render.quality import Quality
from headwater.world.terrain.paint.palette import srgb_of

_LAYOUT = (("f4", 4), ("i1", 4), ("u1", 4), ("f4", 4), ("f4", 3), ("i1", 4), ("u2", 4), ("f4", 4))
"""Position and sway; normal; shade; both uvs; and the skin's position, normal, bones and weights."""
_SOLID, _FAINTEST, _CASTS = 0.97, 0.01, 0.4  # a blended part's alphas: hides what is behind; is drawn; casts
_MOST_SORTED = 128  # instances with blended parts
_WHITE = Texture(Image.new("RGBA", (1, 1), "white"), (gl.GL_REPEAT, gl.GL_REPEAT), False)


class _Part(NamedTuple):
    material: Material
    mesh: MeshRange
    base: int  # textures
    emissive: int


class Batch(NamedTuple):
    """A run of instances of one kind."""

    kind: int
    first: int
    copies: int
    half_width: float


class ModelPass:
    def __init__(self, quality: Quality, tally: DrawStats) -> None:
        self.pool, self._fine = MeshPool(_LAYOUT, tally), quality.fine
        self.programs = {
            casting: Program("model", CASTING=casting, **quality.defines) for casting in (False, True)
        }
        self.portrait = Program("portrait", TEXTURED=1)
        self._poses, self._bones = BufferTexture("poses", gl.GL_R32I), BufferTexture("bones")
        self._parts: dict[int, list[_Part]] = {}
        self._textures: dict[tuple[Texture, bool], int] = {}
        self._blended: list[Batch] = []
        self._instances = np.zeros((0, 12), np.float32)
        self.set_bones(np.zeros((1, 3, 4), np.float32))

    def load(self, kind: int, asset: Asset, sway: float) -> None:
        """Upload a model. Scattered, its top moves in the wind by `sway` times its height."""
        whole, self._parts[kind] = self.pool.add(_pack_vertices(asset, sway), asset.triangles), []
        for material, faces in asset.parts:
            mesh = MeshRange(whole.vertices, whole.indices[3 * faces.start : 3 * faces.stop])
            base = self._texture(material.base or _WHITE, material.alpha_mode != "OPAQUE")
            self._parts[kind].append(
                _Part(material, mesh, base, self._texture(material.glow or _WHITE, False))
            )

    def set_bones(self, matrices: Float32Array) -> None:
        self._bones.write(matrices)

    def draw(self, batches: list[Batch], instances: Float32Array, poses: Int32Array, casting: bool) -> None:
        """Draw what is solid of some batches, and keep the rest for `draw_blended`."""
        self._blended, self._instances = [], instances
        if not batches:
            return
        self._poses.write(poses)
        (program := self.programs[casting]).use()
        for batch in batches:
            for part in self._parts[batch.kind]:
                least = {"OPAQUE": -1.0, "MASK": part.material.cutoff, "BLEND": _CASTS if casting else _SOLID}
                self._draw_part(program, batch, part, (least[part.material.alpha_mode], 2.0), casting)
            self._blended += [batch] * any(
                part.material.alpha_mode == "BLEND" for part in self._parts[batch.kind]
            )
        gl.glDisable(gl.GL_CULL_FACE)

    def draw_blended(self) -> None:
        """Blend in what the last `draw` left. A few instances go farthest first, and many in any order."""
        if not (batches := self._blended):
            return
        if sum(batch.copies for batch in batches) <= _MOST_SORTED:
            singles = [b._replace(first=b.first + n, copies=1) for b in batches for n in range(b.copies)]
            gaps = np.linalg.norm(self._instances[[each.first for each in singles], :3], axis=1)
            batches = [singles[n] for n in np.argsort(-gaps)]
        (program := self.programs[False]).use()
        for batch in batches:
            for part in self._parts[batch.kind]:
                if part.material.alpha_mode == "BLEND":
                    self._draw_part(program, batch, part, (_FAINTEST, _SOLID), False)
        gl.glDisable(gl.GL_CULL_FACE)

    def draw_portraits(self, kind: int, views: int) -> None:
        for part in self._parts[kind]:
            least = {"OPAQUE": -1.0, "MASK": part.material.cutoff, "BLEND": _CASTS}[part.material.alpha_mode]
            self._set_material(self.portrait, part, (least, 2.0))
            self.pool.draw(part.mesh, views)

    def close(self) -> None:
        self.pool.close()
        for buffer in (self._poses, self._bones):
            buffer.close()
        for program in (self.portrait, *self.programs.values()):
            program.close()
        delete(gl.glDeleteTextures, *self._textures.values())

    def _draw_part(
        self, program: Program, batch: Batch, part: _Part, alphas: tuple[float, float], casting: bool
    ) -> None:
        one_sided, scales = (
            not (part.material.two_sided or casting),
            self._instances[batch.first :][: batch.copies],
        )
        # Culling is quicker than discarding, but it cannot tell a mirrored instance's front from its back.
        culls = one_sided and (scales[:, 3] * scales[:, 8] * scales[:, 11]).min() > 0
        (gl.glEnable if culls else gl.glDisable)(gl.GL_CULL_FACE)
        gl.glUniform2f(program.location("first_and_half_width"), batch.first, batch.half_width)
        gl.glUniform3f(program.location("one_sided_and_blended"), one_sided, alphas[1] <= 1, 0)
        self._set_material(program, part, alphas)
        self.pool.draw(part.mesh, batch.copies)

    def _set_material(self, program: Program, part: _Part, alphas: tuple[float, float]) -> None:
        material = part.material
        gl.glUniform4f(program.location("material[0]"), *material.emission, material.unlit)
        gl.glUniform4f(
            program.location("material[1]"), *alphas, is_foliage(material), material.alpha_mode != "OPAQUE"
        )
        bind_texture("base_texture", gl.GL_TEXTURE_2D, part.base)
        bind_texture("emissive_texture", gl.GL_TEXTURE_2D, part.emissive)

    def _texture(self, texture: Texture, has_alpha: bool) -> int:
        if (texture, has_alpha) not in self._textures:
            image = (
                texture.image.convert("RGBa") if has_alpha else texture.image.convert("RGB").convert("RGBA")
            )
            pixels = np.asarray(image.reduce(-(-max(image.size) // limit(gl.GL_MAX_TEXTURE_SIZE))))
            bind_texture("base_texture", gl.GL_TEXTURE_2D, 0)
            self._textures[texture, has_alpha] = textures.upload(pixels, self._fine)
            gl.glTexParameteri(gl.GL_TEXTURE_2D, gl.GL_TEXTURE_WRAP_S, texture.wraps[0])
            gl.glTexParameteri(gl.GL_TEXTURE_2D, gl.GL_TEXTURE_WRAP_T, texture.wraps[1])
            magnify = gl.GL_NEAREST if texture.is_sharp else gl.GL_LINEAR
            gl.glTexParameteri(gl.GL_TEXTURE_2D, gl.GL_TEXTURE_MAG_FILTER, magnify)
        return self._textures[texture, has_alpha]


def is_foliage(material: Material) -> bool:
    """Return whether a material is taken for leaves: a two-sided sheet, shaped by its texture's alpha."""
    return (
        material.two_sided
        and material.alpha_mode != "OPAQUE"
        and bool(material.base and material.base.has_holes)
    )


def default_sway(asset: Asset) -> float:
    """Return a sway for what looks like a plant, having leaves or being slender; and none for a rock."""
    width, height = np.ptp(asset.positions[:, ::2], axis=0).max(), np.ptp(asset.positions[:, 1])
    is_plant = any(is_foliage(part.material) for part in asset.parts) or height > 1.2 * width
    return 0.06 * is_plant


def _pack_vertices(asset: Asset, sway: float) -> ByteArray:
    count, heights = len(asset.positions), asset.positions[:, 1].clip(0)
    skin = asset.skin or (asset.positions, asset.normals, np.zeros((count, 4)), np.zeros((count, 4)))
    parts = (
        np.column_stack([asset.positions, sway * heights**2 / max(heights.max(), 1e-6)]).astype(np.float32),
        np.round(127 * np.pad(asset.normals, ((0, 0), (0, 1)))).astype(np.int8),
        np.round(255 * np.column_stack([srgb_of(asset.shades[:, :3]), asset.shades[:, 3]])).astype(np.uint8),
        asset.uvs,
        skin[0],
        np.round(127 * np.pad(skin[1], ((0, 0), (0, 1)))).astype(np.int8),
        skin[2].astype(np.uint16),
        skin[3].astype(np.float32),
    )
    return np.ascontiguousarray(np.hstack([np.ascontiguousarray(part).view(np.uint8) for part in parts]))
