"""Levels to bytes and back, by binary arithmetic coding with odds that are learnt on the way.

Encoding and decoding are one routine. Each `_code` function takes the value to write and returns
it, or, when decoding, ignores that argument and returns the value that it read. Every constant here
is part of the file format.
"""

import numpy as np

from longaxis.blocks.block import Array
from longaxis.blocks.kernels.simd import kernel
from longaxis.uses.codec.layout import AREA, COLOURS, PLANES, SIDE

# A coder's state is one array: these registers, then the odds for each context.
_LOW, _HIGH, _CODE, _POSITION, _DECODING, _EVEN = range(6)
_WORD = 0xFFFFFFFF
_SLOWEST = 127

_UNARY = 6
_LONGEST = 20
_NUMBER = _UNARY + _LONGEST
_ACTIVITIES = 20
_ZONES = 6

_PLANE_FLAGS = _EVEN + 1
_CELL_FLAGS = _PLANE_FLAGS + PLANES * 12
_MEANS = _CELL_FLAGS + 4 * 4 * 36
_NONZERO = _MEANS + COLOURS * _ACTIVITIES * (_NUMBER + 1)
_SIZES = _NONZERO + 4 * _ZONES * _ACTIVITIES
_STATE_SIZE = _SIZES + 2 * _ACTIVITIES * _NUMBER

_CLASS_STARTS = (1, 2, 3, 4, 6, 8, 10, 13, 16, 20, 26, 34, 46, 64, 90, 128, 192, 300, 511)
_CLASS_OF = np.searchsorted(_CLASS_STARTS, np.arange(512), side="right").astype(np.uint8)
_Y, _X = np.divmod(np.arange(AREA), SIDE)
# The corner; along an edge, near it or not; and off the edges, in three diagonal bands.
_ZONE_OF = np.where(
    _Y * _X == 0, np.digitize(_Y + _X, (1, 3)), 3 + np.digitize(_Y + _X, (6, 14))
).astype(np.uint8)
_RATES = 65536 // np.arange(2, _SLOWEST + 3)
_WIDE = SIDE + 4
NEARBY_SIZE = (SIDE + 2) * _WIDE


def fresh_state() -> Array:
    """Each context holds the chance of a 1 in 65,536ths, above a byte that counts its uses."""
    return np.full(_STATE_SIZE, 1 << 23, np.int64)


def start(state: Array, stream: Array, decoding: bool) -> None:
    code = int.from_bytes(stream[:4].tobytes().ljust(4, b"\0")) if decoding else 0
    state[:_EVEN] = 0, _WORD, code, 4 * decoding, decoding


def finish(state: Array, stream: Array) -> bytes:
    """The bytes written. One more, followed by the zeros that a decoder assumes, ends the code."""
    assert state[_POSITION] <= len(stream)
    return stream[: state[_POSITION]].tobytes() + bytes([state[_HIGH] >> 24])


@kernel
def _code_bit(state: Array, stream: Array, context: int, bit: bool) -> bool:
    slot = np.uint64(context)
    low, high, chance, uses = state[_LOW], state[_HIGH], state[slot] >> 8, state[slot] & 255
    middle = low + ((high - low) * chance >> 16)
    if state[_DECODING]:
        bit = state[_CODE] <= middle
    low, high = (low, middle) if bit else (middle + 1, high)
    if context != _EVEN:
        chance += ((65535 if bit else 128) - chance) * _RATES[np.uint64(uses)] >> 16
        state[slot] = chance << 8 | min(uses + 1, _SLOWEST)
    while (low ^ high) >> 24 == 0:  # The leading byte is settled.
        position = state[_POSITION]
        inside = position < len(stream)
        if state[_DECODING]:
            state[_CODE] = state[_CODE] << 8 & _WORD | (stream[position] if inside else 0)
        elif inside:
            stream[position] = high >> 24
        state[_POSITION] = position + 1
        low, high = low << 8 & _WORD, high << 8 & _WORD | 255
    state[_LOW], state[_HIGH] = low, high
    return bit


@kernel
def _code_nonzero(state: Array, stream: Array, context: int, number: int) -> int:
    """Small sizes in unary; larger ones as a count of binary digits, then the digits; the sign."""
    even, size = np.int64(_EVEN), 1
    while size <= _UNARY and _code_bit(state, stream, context + size - 1, abs(number) > size):
        size += 1
    if size > _UNARY:
        excess, digits = abs(number) - _UNARY, 0
        while digits < _LONGEST and _code_bit(
            state, stream, context + _UNARY + digits, excess >> digits > 1
        ):
            digits += 1
        size = 1
        for digit in range(digits - 1, -1, -1):
            size = 2 * size + _code_bit(state, stream, even, excess >> digit & 1 == 1)
        size += _UNARY
    return -size if _code_bit(state, stream, even, number < 0) else size


@kernel
def code_means(state: Array, stream: Array, means: Array, above: Array) -> None:
    """A row of blocks' means, as departures from their neighbours'. Block 0 is a margin."""
    for colour in range(COLOURS):
        means[0, colour] = above[0, colour] = above[1, colour]
        surprise = 0
        for block in range(1, len(means)):
            left, up = means[block - 1, colour], above[block, colour]
            corner = above[block - 1, colour]
            guess = min(max(left + up - corner, min(left, up)), max(left, up))
            activity = _CLASS_OF[min(abs(up - corner) + abs(left - corner) + 2 * surprise, 511)]
            context = _MEANS + (colour * _ACTIVITIES + activity) * (_NUMBER + 1)
            miss = means[block, colour] - guess
            is_nonzero = _code_bit(state, stream, context, miss != 0)
            miss = _code_nonzero(state, stream, context + 1, miss) if is_nonzero else 0
            means[block, colour], surprise = guess + miss, abs(miss)


@kernel
def code_levels(
    state: Array, stream: Array, levels: Array, cells: Array, row: int, nearby: Array
) -> None:
    """The levels of a row of blocks. Row `1 - row` is the one above, and block 0 is all zeros.

    A plane is 16 cells of 4 by 4 levels, and `cells` has a bit for each that is not all zero.
    """
    for block in range(1, levels.shape[1]):
        for plane in range(levels.shape[2]):
            # The planes most like this one: to the left, above, earlier in time, and in colour.
            earlier = block if plane >= COLOURS else 0, max(plane - COLOURS, 0)
            brighter = block if plane % COLOURS else 0, max(plane - 1, 0)
            own = levels[row, block, plane]
            mask = _code_cells(
                state,
                stream,
                plane,
                own,
                cells[row, block - 1, plane],
                cells[1 - row, block, plane],
                cells[row, earlier[0], earlier[1]],
                cells[row, brighter[0], brighter[1]],
            )
            cells[row, block, plane] = mask
            if mask:
                kin = (
                    levels[row, block - 1, plane],
                    levels[1 - row, block, plane],
                    levels[row, earlier[0], earlier[1]],
                    levels[row, brighter[0], brighter[1]],
                )
                _code_plane(state, stream, _kind(plane), own, mask, kin, nearby)


@kernel
def _kind(plane: int) -> int:
    return 2 * (plane >= COLOURS) + (plane % COLOURS > 0)


@kernel
def _code_cells(
    state: Array, stream: Array, plane: int, own: Array, left: int, up: int, early: int, bright: int
) -> int:
    wanted, any_level = 0, np.int32(0)
    if state[_DECODING]:
        for i in range(AREA):
            own[i] = 0
    else:
        for i in range(AREA):
            any_level = np.int32(any_level | own[i])
        for i in range(AREA if any_level else 0):
            wanted |= (own[i] != 0) << (i >> 6 << 2 | i >> 2 & 3)
    votes = 4 * ((left > 0) + (up > 0)) + 2 * (early > 0) + (bright > 0)
    if not _code_bit(state, stream, _PLANE_FLAGS + 12 * plane + votes, wanted > 0):
        return 0
    mask = 0
    for cell in range(16):
        y, x = cell >> 2, cell & 3
        before = (mask >> cell - 1 & 1 if x else 0) + (mask >> cell - 4 & 1 if y else 0)
        votes = 4 * ((left >> cell & 1) + (up >> cell & 1))
        votes += 2 * (early >> cell & 1) + (bright >> cell & 1)
        place = 0 if cell == 0 else 1 if y + x == 1 else 2 if y * x == 0 else 3
        context = _CELL_FLAGS + 36 * (4 * _kind(plane) + place) + 12 * before + votes
        mask |= _code_bit(state, stream, context, wanted >> cell & 1 == 1) << cell
    return mask


@kernel
def _code_plane(
    state: Array,
    stream: Array,
    kind: int,
    own: Array,
    mask: int,
    kin: tuple[Array, ...],
    nearby: Array,
) -> None:
    """A level is likely to be large if its neighbours are, in this plane and in its `kin`."""
    for i in range(NEARBY_SIZE):
        nearby[i] = 0
    for y in range(SIDE):
        for cell in range(4):
            if not mask >> (y & 12) + cell & 1:
                continue
            for x in range(4 * cell, 4 * cell + 4):
                i, spot = y * SIDE + x, y * _WIDE + x + 1
                activity = nearby[spot] + abs(kin[0][i]) + abs(kin[1][i])
                activity += 2 * abs(kin[2][i]) + abs(kin[3][i])
                activity = _CLASS_OF[min(activity, 511)]
                context = _NONZERO + (kind * _ZONES + _ZONE_OF[i]) * _ACTIVITIES + activity
                if _code_bit(state, stream, context, own[i] != 0):
                    context = _SIZES + (2 * activity + (y * x == 0)) * _NUMBER
                    own[i] = _code_nonzero(state, stream, context, np.int64(own[i]))
                    size = abs(own[i])
                    nearby[spot + 1] += 3 * size
                    nearby[spot + 2] += 2 * size
                    nearby[spot + _WIDE - 1] += size
                    nearby[spot + _WIDE] += 3 * size
                    nearby[spot + _WIDE + 1] += size
                    nearby[spot + 2 * _WIDE] += 2 * size
