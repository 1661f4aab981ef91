"""A source that an index pulls from. Imports no network library."""

import json
import os
from dataclasses import asdict, dataclass, field
from urllib.parse import urlencode, urlsplit, urlunsplit

from dejacheck.errors import InputError
from dejacheck.records import digest
from dejacheck.sources.access import is_web_address
from dejacheck.sources.reading import ReadOptions

DATA_COMMONS = "datacommons"
GOOGLE = "google"
_ADDRESSES = {
    DATA_COMMONS: (
        "DEJACHECK_DATACOMMONS_URL",
        "https://storage.googleapis.com/datacommons-feeds/claimreview/latest/data.json",
    ),
    GOOGLE: ("DEJACHECK_GOOGLE_URL", "https://factchecktools.googleapis.com/v1alpha1/claims:search"),
}


@dataclass(frozen=True)
class Subscription:
    name: str
    """An address, "datacommons", or "google?" with the API's parameters."""
    match: str = ""
    """Only articles whose address holds this."""
    pages: bool = True
    """Whether to fetch each article of a feed, for its ClaimReview."""
    options: ReadOptions = field(default_factory=ReadOptions)

    def __post_init__(self) -> None:
        if not (is_web_address(self.name) or self.name == DATA_COMMONS or self.name.startswith(f"{GOOGLE}?")):
            raise InputError(
                f"{self.name!r} is no source. Give an http(s) address, {DATA_COMMONS}, or {GOOGLE} "
                "with --query "
                "or --site. For a file, use `dejacheck index`."
            )

    @property
    def url(self) -> str:
        kind, _, parameters = self.name.partition("?")
        if kind not in _ADDRESSES:
            return self.name
        variable, address = _ADDRESSES[kind]
        return (os.environ.get(variable) or address) + f"?{parameters}" * bool(parameters)

    @property
    def key(self) -> str:
        return digest(self.name)

    def to_json(self) -> str:
        return json.dumps(asdict(self))

    @classmethod
    def from_json(cls, stored: str) -> "Subscription":
        fields = json.loads(stored)
        return cls(**fields | {"options": ReadOptions(**fields["options"])})


def subscribed(source: str) -> Subscription:
    # The public feed's pictures lie on thousands of sites, and would take longer than everything else.
    return Subscription(source, options=ReadOptions(pictures=source != DATA_COMMONS))


def memory_of(subscription: Subscription) -> str:
    """How the names of a source's notes start."""
    return f"pulled {subscription.key} "


def google(query: str | None = None, site: str | None = None, lang: str | None = None) -> str:
    """The name of a search in Google's Fact Check Tools."""
    if not (query or site):
        raise InputError("Google's API needs --query, --site, or both.")
    given = {"query": query, "reviewPublisherSiteFilter": site, "languageCode": lang}
    return f"{GOOGLE}?{urlencode({name: value for name, value in given.items() if value})}"


def without_password(url: str) -> str:
    try:
        parts = urlsplit(url)
    except ValueError:
        return url
    return urlunsplit(parts._replace(netloc=parts.netloc.rpartition("@")[2])) if "@" in parts.netloc else url
