"""Links in text, and one spelling for each."""

from functools import lru_cache
from urllib.parse import parse_qsl, unquote, urlencode, urlsplit

import regex

# Without a scheme, only "www." or a path makes a link: "Amazon.com" in a sentence is a name.
# A link stops at CJK text, which is written straight after it with no space.
LINK = regex.compile(
    r"(?:https?://t\.co|pic\.twitter\.com)/[a-z0-9]{1,10}|"  # Tweets run their text on after these.
    r"(?:https?://|\bwww\.|(?<![\w.@-])(?:[a-z0-9-]{1,63}\.){1,4}"
    r"(?:com|org|net|info|gov|edu|co|ly|be|me|gl|in|io|tv|watch|br|uk|ru|example)/)"
    r"[^\s<>\"“”«»\p{Han}\u3000-\u30ff\uff00-\uffef]*",
    regex.IGNORECASE,
)

_MIRROR_PREFIX = regex.compile(r"^(?:(?:www|m|mobile|mbasic|web|amp)\.)+(?=.+\.)")
_HOST_ALIASES = {"x.com": "twitter.com", "fb.com": "facebook.com", "telegram.me": "t.me"}
_TRACKING = regex.compile(
    r"utm_.*|__.*|fbclid|gclid|dclid|msclkid|yclid|igshid|igsh|mibextid|sfnsn|rdid|_rdr|_rdc"
    r"|ref_src|ref_url|refsrc|mc_cid|mc_eid|si|feature|amp|share_url|lang|locale|hl",
    regex.IGNORECASE,
)
# On these sites most links name an account. Only the shapes below name a single post.
_POST_SHAPES = {
    host: regex.compile(shape)
    for host, shape in {
        "twitter.com": r"^/status/\d+",
        "facebook.com": r"/(?:posts|videos|photos|permalink|reel|share|notes)/\w|[?&](?:\w*fbid|v)=",
        "instagram.com": r"/(?:p|reels?|tv)/.|^/stories/[^/]+/\d",
        "youtube.com": r"^/watch\?v=",
        "tiktok.com": r"/(?:video|photo)/\d|^/t/.",
        "t.me": r"/\d+(?:\?|$)",
        "vk.com": r"(?:wall|video|photo|clip)-?\d+_\d",
        "reddit.com": r"/(?:comments|s)/.",
        "linkedin.com": r"^/(?:posts|pulse|feed/update)/.",
    }.items()
}
_LISTING = regex.compile(
    r"(?:/[a-z]{2}(?:-[a-z]{2})?)?"
    r"(?:/(?:index\.\w+|home|news|blog|login|search|@[^/]+"
    r"|(?:users?|u|profile|people|author|channel|tags?|category|topics?)/[^/]+))?",
    regex.IGNORECASE,
)


def find_links(text: str) -> list[str]:
    """The canonical form of each link in a text."""
    found = (canonical(match.rstrip(".,;:!?)]}'…*")) for match in LINK.findall(text))
    return list(dict.fromkeys(link for link in found if link))


@lru_cache(1024)
def canonical(link: str) -> str:
    """The spelling shared by all links to one page, as host/path?query. Empty if it is no link."""
    try:
        link = link.strip().replace("\\", "/")  # As browsers read it.
        parts = urlsplit(link if "://" in link[:12] else "//" + link)
    except ValueError:
        return ""
    host = _MIRROR_PREFIX.sub("", parts.hostname or "").rstrip(".")
    if "." not in host:
        return ""
    host = _HOST_ALIASES.get(host, host)
    path = unquote(parts.path).rstrip("/").removesuffix("/amp")
    query = {name: value for name, value in parse_qsl(parts.query) if not _is_tracking(name, value)}
    if host == "twitter.com" and (status := regex.search(r"/status(?:es)?/(\d+)", path)):
        path, query = f"/status/{status[1]}", {}
    elif video := _youtube_video(host, path, query):
        host, path, query = "youtube.com", "/watch", {"v": video}
    # A fragment is a place on the page, unless a single-page site routes by it.
    route = "#" + parts.fragment if parts.fragment.startswith(("/", "!")) else ""
    return host + path + ("?" + urlencode(sorted(query.items())) if query else "") + route


def _is_tracking(name: str, value: str) -> bool:
    # "ref" is a referrer on most sites, but an article's number on some.
    return bool(_TRACKING.fullmatch(name)) or (name == "ref" and not any(map(str.isdigit, value)))


def _youtube_video(host: str, path: str, query: dict[str, str]) -> str | None:
    if host == "youtu.be" or (host == "youtube.com" and path.startswith(("/shorts/", "/embed/", "/live/"))):
        return path.rpartition("/")[2]
    return query.get("v") if host == "youtube.com" else None


def names_one_item(link: str) -> bool:
    """Whether a canonical link leads to one post or article, not to a home page, profile or listing."""
    host = site_of(link)
    rest = link[len(host) :]
    if shape := _POST_SHAPES.get(host):
        return bool(shape.search(rest))
    return not _LISTING.fullmatch(rest)


def item_links(*links: str | None) -> list[str]:
    """The canonical links among these that name one post or article."""
    return [link for link in (canonical(each) for each in links if each) if link and names_one_item(link)]


def site_name(url: str | None) -> str:
    """The host that a browser would go to. Letters that only look Latin show as punycode."""
    site = site_of(canonical(url or ""))
    try:
        return site if site.isascii() else site.encode("idna").decode()
    except UnicodeError:
        return ascii(site)


def may_be_section(link: str) -> bool:
    """A path of plain words, like /world/europe, has no number or slug to show that it names one item."""
    return bool(regex.fullmatch(r"[^/]+(?:/[a-z_]+)+", link)) and site_of(link) not in _POST_SHAPES


def site_of(link: str) -> str:
    """The host of a canonical link."""
    return regex.split(r"[/?#]", link, maxsplit=1)[0]


def slug_words(link: str) -> str:
    """The words of a link that ends like /old-photo-shared-as-recent."""
    slug = regex.split(r"[?#]", canonical(link))[0].rpartition("/")[2].partition(".")[0]
    words = [word for word in slug[:300].split("-") if word.isalpha()]
    return " ".join(words) if len(words) > 3 else ""
