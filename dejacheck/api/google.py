"""claims:search and claims:imageSearch, as Google's Fact Check Tools API has them."""

import base64
import binascii
import datetime
from collections.abc import Sequence
from typing import Annotated, Any, TypeVar
from urllib.parse import parse_qsl

from fastapi import APIRouter, Query, Request
from fastapi.exceptions import RequestValidationError
from pydantic import BaseModel, ConfigDict, Field, ValidationError
from pydantic.alias_generators import to_camel

from dejacheck.api.service import Served, Service
from dejacheck.engine.arguments import MAX_HITS
from dejacheck.engine.index import Index
from dejacheck.errors import InputError
from dejacheck.records import MAX_FIELD_CHARS, FactCheck, Post, digest
from dejacheck.sources.access import PUBLIC, is_web_address
from dejacheck.sources.picture_files import read_picture
from dejacheck.text.links import site_name

router = APIRouter(prefix="/v1alpha1", tags=["google"])

_USUAL_PAGE, _LARGEST_PAGE = 10, 100
_FIRST_HITS = 30

Count = Annotated[int, Field(ge=0, lt=2**31)]
Words = Annotated[str, Field(max_length=MAX_FIELD_CHARS)]


class _Camel(BaseModel):
    model_config = ConfigDict(alias_generator=to_camel, validate_by_name=True)


class Paging(_Camel):
    language_code: Words = ""
    page_size: Count = 0
    page_token: Words = ""
    offset: Count = 0

    @property
    def search_id(self) -> str:
        return digest(self.model_dump_json(exclude={"page_size", "page_token", "offset"}))[:8]

    def span(self) -> tuple[int, int]:
        start = self.offset
        if self.page_token:
            try:
                place, _, search_id = base64.urlsafe_b64decode(self.page_token).decode("ascii").partition(" ")
            except (binascii.Error, ValueError):
                place = search_id = ""
            if search_id != self.search_id or not place.isdecimal() or len(place) > 10:
                raise InputError("pageToken is not one that this search gave.")
            start = int(place)
        return start, start + min(self.page_size or _USUAL_PAGE, _LARGEST_PAGE)

    def token(self, start: int) -> str:
        return base64.urlsafe_b64encode(f"{start} {self.search_id}".encode()).decode()


class ClaimSearch(Paging):
    query: Words = ""
    review_publisher_site_filter: Words = ""
    max_age_days: Count = 0


class ImageSearch(Paging):
    image_uri: Words = ""


class Publisher(_Camel):
    name: str
    site: str


class Review(_Camel):
    publisher: Publisher
    url: str
    title: str
    review_date: str | None = None
    textual_rating: str
    language_code: str


class Claim(_Camel):
    text: str
    claimant: str | None = None
    claim_review: list[Review]


class Result(_Camel):
    claim: Claim


class Claims(_Camel):
    claims: list[Claim] | None = None
    next_page_token: str | None = None


class Results(_Camel):
    results: list[Result] | None = None
    next_page_token: str | None = None


Asked = TypeVar("Asked", bound=Paging)


@router.get("/claims:search", response_model_exclude_none=True)
async def search(asked: Annotated[ClaimSearch, Query()], service: Served) -> Claims:
    site = asked.review_publisher_site_filter.strip()
    if not (asked.query.strip() or site):
        raise InputError("query is required unless reviewPublisherSiteFilter is given.")
    today = datetime.datetime.now(datetime.UTC).date()
    filters: dict[str, Any] = {
        "lang": asked.language_code,
        "publisher": site_name(site) or site,
        "since": datetime.date.fromordinal(max(today.toordinal() - asked.max_age_days, 1))
        if asked.max_age_days
        else None,
    }
    start, end = asked.span()

    def find() -> Sequence[FactCheck]:
        if asked.query.strip():
            return _hits(service.index, Post(text=asked.query), end + 1, filters)[start : end + 1]
        return service.index.newest(end + 1 - start, start, **filters)

    claims, token = _page(await service.lanes.of([Post(text=asked.query)]).run(find), asked)
    return Claims(claims=claims or None, next_page_token=token)


@router.get("/claims:imageSearch", response_model_exclude_none=True)
async def image_search(asked: Annotated[ImageSearch, Query()], service: Served) -> Results:
    if not is_web_address(asked.image_uri):
        raise InputError("imageUri must be a public http or https address.")
    start, end = asked.span()

    def find() -> Sequence[FactCheck]:
        try:
            post = Post.model_validate({"images": read_picture(asked.image_uri, PUBLIC)})
        except InputError as error:
            raise InputError(f"imageUri cannot be used: {error}.") from None
        return _hits(service.index, post, end + 1, {"lang": asked.language_code})[start : end + 1]

    claims, token = _page(await service.lanes.picture.run(find), asked)
    return Results(results=[Result(claim=claim) for claim in claims] or None, next_page_token=token)


# Google's clients send a GET of over 2,048 characters as a POST, with its parameters as a form.
@router.post("/claims:search", response_model_exclude_none=True, include_in_schema=False)
async def long_search(request: Request, service: Served) -> Claims:
    return await search(await _from_form(request, service, ClaimSearch), service)


@router.post("/claims:imageSearch", response_model_exclude_none=True, include_in_schema=False)
async def long_image_search(request: Request, service: Served) -> Results:
    return await image_search(await _from_form(request, service, ImageSearch), service)


async def _from_form(request: Request, service: Service, kind: type[Asked]) -> Asked:
    fields = dict(parse_qsl((await request.body()).decode(errors="replace")))
    service.authority.require_reader(request, fields.get("key", ""))
    try:
        return kind.model_validate(fields)
    except ValidationError as error:
        raise RequestValidationError(
            [each | {"loc": ("query", *each["loc"])} for each in error.errors()]
        ) from None


def _hits(index: Index, post: Post, wanted: int, filters: dict[str, Any]) -> list[FactCheck]:
    """A deeper search may order the first hits differently, so it only ever adds to them."""
    answer = index.search(post, _FIRST_HITS, access=PUBLIC, **filters)
    if post.images and answer.status == "unreadable":
        raise InputError(f"imageUri cannot be used. {' '.join(answer.warnings)}")
    hits: dict[str, FactCheck] = {hit.id: hit for hit in answer.hits}
    if len(hits) == _FIRST_HITS < wanted:
        hits |= {hit.id: hit for hit in index.search(post, MAX_HITS, access=PUBLIC, **filters).hits}
    return list(hits.values())


def _page(found: Sequence[FactCheck], asked: Paging) -> tuple[list[Claim], str | None]:
    """`found` runs one past the page, if there is more."""
    start, end = asked.span()
    return [_claim(check) for check in found[: end - start]], asked.token(end) if len(
        found
    ) > end - start else None


def _claim(check: FactCheck) -> Claim:
    """Some clients fail without a field that Google nearly always gives, so those are never left out."""
    site = site_name(check.url)
    review = Review(
        publisher=Publisher(name=check.publisher or site, site=site),
        url=check.url or "",
        title=check.title or check.headline,
        review_date=f"{check.date}T00:00:00Z" if check.date else None,
        textual_rating=check.rating or "",
        language_code=check.lang or "und",
    )
    return Claim(text=check.headline, claimant=check.claimant, claim_review=[review])
