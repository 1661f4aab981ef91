"""A publisher's site on loopback, and the things that it serves."""

import json
import threading
import zlib
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlsplit
from xml.sax.saxutils import escape


class Site:
    """A route is a body, a (status, headers, body), or a function of the request that returns either."""

    def __init__(self):
        self.routes, self.requests = {}, []
        site = self

        class Handler(BaseHTTPRequestHandler):
            def do_GET(self):
                parts = urlsplit(self.path)
                self.query = dict(parse_qsl(parts.query))
                route = site.routes.get(parts.path, (404, {}, "Not found"))
                reply = route(self) if callable(route) else route
                if reply is None:
                    return
                status, headers, body = reply if isinstance(reply, tuple) else (200, {}, reply)
                body = (
                    body
                    if isinstance(body, bytes)
                    else (body if isinstance(body, str) else json.dumps(body)).encode()
                )
                headers = {"ETag": f'"{zlib.crc32(body)}"', **headers}
                if status == 200 and self.headers["If-None-Match"] == headers["ETag"]:
                    status, body = 304, b""
                site.requests.append((parts.path, status))
                self.send_response(status)
                for name, value in {"Content-Length": len(body), **headers}.items():
                    self.send_header(name, value)
                self.end_headers()
                self.wfile.write(body)

            do_POST = do_GET

            def log_message(self, *_):
                pass

        self._server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
        self._server.handle_error = lambda *_: None
        self.url = f"http://127.0.0.1:{self._server.server_port}"

    def __enter__(self):
        threading.Thread(target=self._server.serve_forever, args=(0.02,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self._server.shutdown()
        self._server.server_close()

    def fetched(self):
        """The paths that were served whole since the last call."""
        paths = [path for path, status in self.requests if status == 200 and path != "/robots.txt"]
        self.requests.clear()
        return paths


def review(claim, rating="False", url="https://desk.example/2021/owls-1", **more):
    return {
        "@context": "https://schema.org",
        "@type": "ClaimReview",
        "claimReviewed": claim,
        "url": url,
        "datePublished": "2021-03-14",
        "author": {"@type": "Organization", "name": "Example Desk"},
        "reviewRating": {"@type": "Rating", "ratingValue": "1", "alternateName": rating},
        **more,
    }


def data_feed(*reviews):
    return {
        "@type": "DataFeed",
        "dataFeedElement": [{"@type": "DataFeedItem", "item": each and [each]} for each in reviews],
    }


ARTICLE = (
    "<p>A message shared thousands of times says so, and names no source. We asked three zoologists, who all "
    "said that no bird has ever been shown to read.</p><p>The photograph that comes with the "
    "message was made "
    "for an advertisement in 2009, as its archive record shows.</p>"
)


def page(title, *markup, head="", body=ARTICLE):
    scripts = "".join(
        f'<script type="application/ld+json">{each if isinstance(each, str) else json.dumps(each)}</script>'
        for each in markup
    )
    return (
        '<!doctype html><html lang="en-GB"><head><meta '
        f'charset="utf-8"><title>{title}</title>{head}{scripts}</head>'
        f"<body><nav><a href='/'>Home</a></nav><article><h1>{title}</h1>{body}</article></body></html>"
    )


def rss(*items):
    entries = "".join(
        f"<item><title>{escape(title)}</title><link>{escape(link)}</link><description>About: "
        f"{escape(title)}</description>"
        "<pubDate>Sun, 14 Mar 2021 09:00:00 GMT</pubDate></item>"
        for title, link in items
    )
    return f'<?xml version="1.0"?><rss version="2.0"><channel><title>Desk</title>{entries}</channel></rss>'


def sitemap(*entries, kind="url"):
    listed = "".join(
        f"<{kind}><loc>{link}</loc><lastmod>{changed}</lastmod></{kind}>" for link, changed in entries
    )
    root = "urlset" if kind == "url" else "sitemapindex"
    return f'\n<?xml version="1.0"?><{root} xmlns="http://www.sitemaps.org/schemas/sitemap/0.9">{listed}</{root}>'
