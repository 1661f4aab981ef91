"""How well each word of a post meets each word of the candidates."""

from functools import cached_property

import numpy as np

from dejacheck.analysis.passage import Flag, Stack
from dejacheck.arrays import Array, differing_bits

FULL = 255
# By the number of consonants that agree.
_SOUND_STRENGTH = np.array([0, 0, 60, 140, 210, 240], np.uint8)
_VOICED_STRENGTH = np.array([0, 120, 180, 220, 230, 230], np.uint8)
_GLOSS_STRENGTHS = (230, 190, 170)
# The share of differing bits at which two words in context count as unrelated, and as the same.
_UNRELATED, _SAME = 0.46, 0.20


def _meet(post: Array, found: Array, strength: int | Array) -> Array:
    """`strength` where two ids are equal. 0 is no id, and meets nothing."""
    strengths = np.where(post > 0, strength, 0).astype(np.uint8)
    return (post[:, None] == np.ascontiguousarray(found)).view(np.uint8) * strengths[:, None]


class Alignment:
    """Each matrix has a row for each word of the post, a column for each word of the candidates, and
    values from 0 to FULL."""

    def __init__(self, post: Stack, found: Stack) -> None:
        self.post, self.found = post, found
        mine, theirs = post.words, found.words
        self.spelling = _meet(mine["stem"], theirs["stem"], FULL)
        self.sound = np.maximum(
            _meet(mine["sound"], theirs["sound"], _SOUND_STRENGTH[mine["sound_length"]]),
            _meet(mine["voiced"], theirs["voiced"], _VOICED_STRENGTH[mine["sound_length"]]),
        )
        self.translation = _meet(mine["glosses"][:, 0], theirs["glosses"][:, 0], _GLOSS_STRENGTHS[1])
        for at, strength in enumerate(_GLOSS_STRENGTHS):
            for one, other in (
                (mine["glosses"][:, at], theirs["stem"]),
                (mine["stem"], theirs["glosses"][:, at]),
            ):
                if one.any() and other.any():
                    np.maximum(self.translation, _meet(one, other, strength), out=self.translation)

    @cached_property
    def lexical(self) -> Array:
        """The best match that needs no encoder. Within one script, a like sound is mostly chance."""
        same_script = self.post.flagged(Flag.LATIN)[:, None] == self.found.flagged(Flag.LATIN)
        sound = self.sound >> same_script.view(np.uint8)
        return np.maximum(np.maximum(self.spelling, self.translation), sound)

    @cached_property
    def meaning(self) -> Array:
        """Late interaction: the likeness of the two words' vectors in context."""
        bits = self.post.meanings.shape[1] * 8
        scale = FULL / (_UNRELATED - _SAME)
        differing = differing_bits(self.post.meanings, self.found.meanings)
        return np.clip(_UNRELATED * scale - differing * np.float32(scale / bits), 0, FULL).astype(np.uint8)

    @cached_property
    def either(self) -> Array:
        return np.maximum(self.lexical, self.meaning)
