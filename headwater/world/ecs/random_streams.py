"""Random streams, each from the world's seed and a name."""

from dataclasses import dataclass, field

import numpy as np

from headwater.errors import HeadwaterError
from headwater.world.runtime.seeds import Seed, derive


@dataclass
class RandomStreams:
    """The resource that holds a world's random generators, each made on first use."""

    seed: Seed
    generators: dict[str, np.random.Generator] = field(default_factory=dict)

    def named(self, name: str) -> np.random.Generator:
        if not isinstance(name, str):
            raise HeadwaterError(f"a random stream's name is text, not {name!r:.80}")
        if name not in self.generators:
            self.generators[name] = np.random.Generator(np.random.PCG64(derive(self.seed, "stream", name)))
        return self.generators[name]
