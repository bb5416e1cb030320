"""A priority queue of distinct small integers. As a two-level bitset, it is far quicker than a heap."""

from typing import NamedTuple

import numpy as np

from headwater.arrays import Int64Array
from headwater.world.runtime.kernels import allocating, inline, trailing_zeros


class BitQueue(NamedTuple):
    bits: Int64Array
    words: Int64Array  # a bit for each word of `bits` that is not 0
    first: Int64Array  # one number: all of `words` before it are 0


@allocating
def make_queue(count: int) -> BitQueue:
    bits, words = np.zeros((count >> 6) + 1, np.int64), np.zeros((count >> 12) + 1, np.int64)
    return BitQueue(bits, words, np.zeros(1, np.int64))


@inline
def push(queue: BitQueue, number: int) -> None:
    queue.bits[number >> 6] |= 1 << (number & 63)
    queue.words[number >> 12] |= 1 << (number >> 6 & 63)
    queue.first[0] = min(queue.first[0], number >> 12)


@inline
def pop(queue: BitQueue) -> int:
    """Remove and return the smallest number. The queue must not be empty."""
    while not queue.words[queue.first[0]]:
        queue.first[0] += 1
    group = queue.first[0]
    word = 64 * group + trailing_zeros(queue.words[group])
    number = 64 * word + trailing_zeros(queue.bits[word])
    queue.bits[word] &= queue.bits[word] - 1
    if not queue.bits[word]:
        queue.words[group] &= queue.words[group] - 1
    return number  # type: ignore[no-any-return]
