"""The models of one generation, each loaded when it is first needed."""

import hashlib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import cache

from dejacheck.analysis.analyser import Analysis, Placer, analyse
from dejacheck.analysis.layout import Layout, check_layout, picture_layout, post_layout
from dejacheck.analysis.picture import Picture
from dejacheck.arrays import one_blas_thread
from dejacheck.errors import ForbiddenError, InputError, ModelError
from dejacheck.fusion.transformer import Fusion
from dejacheck.models.adapter import Adapter
from dejacheck.models.encoder import Role, TextEncoder, load_encoder
from dejacheck.models.images.encoder import ImageEncoder, load_image_encoder
from dejacheck.models.names import reads_text
from dejacheck.records import INLINE, KEPT, Copy, FactCheck, Post
from dejacheck.sources.access import OWN, Access, is_web_address
from dejacheck.sources.picture_files import read_picture, shown_name
from dejacheck.store.protocol import Generation

PICTURE_FINGERPRINT = "picture fingerprint"
"""A note, set once the generation holds vectors of its picture model."""


@dataclass
class Album:
    """What became of one record's pictures."""

    pictures: list[Picture] = field(default_factory=list)
    numbers: list[int] = field(default_factory=list)
    """Where each stands in the record's list."""
    warnings: list[str] = field(default_factory=list)
    forbidden: list[str] = field(default_factory=list)
    unread: list[int] = field(default_factory=list)


class Analyst:
    def __init__(self, generation: Generation) -> None:
        self.generation, self._settings = generation, generation.settings
        self.adapter = Adapter.from_bytes(self._settings.weights.adapter)
        self.picture_fingerprint: str | None = None
        """Set once the picture model has been used."""
        fusion = self._settings.weights.fusion
        self.place = Placer(
            self.adapter,
            self.image_encoder,
            cache(lambda dimensions: Fusion.from_bytes(fusion) if fusion else Fusion.average(dimensions)),
            reads_text(self._settings.picture_model),
        )

    def text_encoder(self) -> TextEncoder:
        encoder = load_encoder(self._settings.model)
        _require_unchanged(self._settings.model, encoder.spec.fingerprint, self._settings.fingerprint)
        return encoder

    def image_encoder(self) -> ImageEncoder:
        encoder = load_image_encoder(self._settings.picture_model)
        if not self.picture_fingerprint:
            stored = self.generation.notes([PICTURE_FINGERPRINT]).get(
                PICTURE_FINGERPRINT, encoder.fingerprint
            )
            _require_unchanged(self._settings.picture_model, encoder.fingerprint, stored)
            self.picture_fingerprint = encoder.fingerprint
        return encoder

    def analyse_posts(self, posts: Sequence[Post], access: Access) -> list[Analysis]:
        """A picture that several of the posts share is read once."""
        albums: list[Album] = []
        for post in posts:
            known = (
                [picture for album in albums if not album.warnings for picture in album.pictures]
                if post.images
                else ()
            )
            albums.append(self.album(post.images, access, known))
        layouts = [
            post_layout(post.text)
            + picture_layout(picture.text(with_stamps=True) for picture in album.pictures)
            for post, album in zip(posts, albums, strict=True)
        ]
        return self._analyses(layouts, albums, "query")

    def analyse_check(self, check: FactCheck) -> Analysis:
        """Its lead and its pictures."""
        album = self.album(check.images, OWN, copies=check.copies)
        layouts = check_layout(check)[:1] + picture_layout(picture.text() for picture in album.pictures)
        return self._analyses([layouts], [album], "document")[0]

    def _analyses(
        self, layouts: Sequence[Sequence[Layout]], albums: Sequence[Album], role: Role
    ) -> list[Analysis]:
        analysed = analyse(self.text_encoder(), layouts, role)
        with one_blas_thread:
            return [
                Analysis(
                    passages,
                    album.pictures,
                    album.numbers,
                    self.place(passages, album.pictures),
                    album.warnings,
                    album.unread,
                )
                for passages, album in zip(analysed, albums, strict=True)
            ]

    def album(
        self,
        sources: Sequence[str],
        access: Access,
        known: Sequence[Picture] = (),
        copies: Sequence[Copy] = (),
    ) -> Album:
        """A picture that fails leaves a warning. One that is `known` is not fetched again, nor lost if its
        file is gone."""
        album = Album()
        for number, source in enumerate(sources):
            name = shown_name(source, number + 1)
            try:
                picture, advice = self._picture(source, access, known, copies)
            except InputError as error:
                album.warnings.append(f"{name} was skipped: {error}.")
                album.forbidden += [source] * isinstance(error, ForbiddenError)
                continue
            album.pictures.append(picture)
            album.numbers.append(number)
            if advice:
                album.unread.append(number)
                album.warnings.append(f"{name} holds text that could not be read. {advice}")
        return album

    def redone(self, pictures: Sequence[Picture]) -> Iterator[Picture]:
        """Pictures of another generation, as this one's model sees them."""
        from dejacheck.analysis.looking import from_copy

        return (from_copy(picture.as_copy(), self.image_encoder) for picture in pictures)

    def _picture(
        self, source: str, access: Access, known: Sequence[Picture], copies: Sequence[Copy]
    ) -> tuple[Picture, str | None]:
        from dejacheck.analysis.looking import from_copy, look_at

        before = next((picture for picture in known if picture.source == source), None)
        if copy := next((copy for copy in copies if copy.source == source), None):
            return before if before and before.as_copy() == copy else from_copy(
                copy, self.image_encoder
            ), None
        if before and (is_web_address(source) or source.startswith(KEPT) or not access.files):
            return before, None
        try:
            data = read_picture(source, access)
        except InputError:
            if before:
                return before, None
            raise
        digest = hashlib.blake2b(data, digest_size=12).hexdigest()
        source = KEPT + digest if source.startswith(INLINE) else source
        if unchanged := next((picture for picture in known if picture.digest == digest), None):
            return unchanged._replace(source=source), None
        return look_at(source, digest, data, self.image_encoder)


def _require_unchanged(model: str, found: str, stored: str) -> None:
    if found != stored:
        raise ModelError(f"{model} has changed since the index was built. Run `dejacheck reindex`.")
