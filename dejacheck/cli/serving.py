"""The `serve` and `mcp` commands."""

import socket
import sys
from typing import Annotated

import typer

from dejacheck.cli import options
from dejacheck.cli.console import counted, say, stderr
from dejacheck.cli.options import llm_of, open_index
from dejacheck.errors import InputError
from dejacheck.records import Post
from dejacheck.sources.access import PUBLIC

_LONGEST_REQUEST_HEAD = 256_000
_SWITCH_SECONDS = 0.001


def serve(
    port: Annotated[int, typer.Option(metavar="N", min=0, max=65535, help="0 takes any free one.")] = 8000,
    host: Annotated[
        str, typer.Option(metavar="ADDRESS", help="Any but loopback needs DEJACHECK_TOKEN.")
    ] = "127.0.0.1",
    reference: options.Reference = None,
    llm: options.Llm = None,
    llm_all: options.LlmAll = False,
    llm_seconds: options.LlmSeconds = 60,
    location: options.Location = None,
    demo: options.Demo = False,
    model: options.Model = None,
) -> None:
    """Serve the page and the HTTP API."""
    import uvicorn

    from dejacheck.api.app import create_app
    from dejacheck.api.authority import Authority, token_file
    from dejacheck.rerank.inquiry import Request

    authority = Authority.for_host(host)
    with (
        _bound(host, port) as listener,
        open_index(
            location,
            demo,
            model,
            demo_pictures=True,
            llm=llm_of(llm, llm_seconds, llm_all),
            reference=reference,
        ) as index,
    ):
        if matcher := index.matcher():  # Not through `search`, which would call the language model.
            next(matcher.answers([Post(text="The first search loads the model.")], Request(), PUBLIC))
        # With the usual 5 ms, a search waits that long for a busy thread after each of its many native calls.
        sys.setswitchinterval(_SWITCH_SECONDS)
        # No access log: an address can hold a post, or a key.
        config = uvicorn.Config(
            create_app(index, authority, demo),
            log_level="warning",
            access_log=False,
            server_header=False,
            http="h11",
            h11_max_incomplete_event_size=_LONGEST_REQUEST_HEAD,
            timeout_graceful_shutdown=10,
        )
        listener.listen()
        address = f"http://{f'[{host}]' if ':' in host else host}:{listener.getsockname()[1]}/"
        say(f"Serving {counted(index.count(), 'fact-check')} at {address}")
        if authority.trusts_this_machine and not demo:
            # A terminal is its user's own. A log may be read by others.
            link = (
                f"open {address}#token={authority.owner} once"
                if stderr.is_terminal
                else f"use the token in {token_file()}"
            )
            say(f"To store feedback or add records, {link}")
        uvicorn.Server(config).run([listener])


def _bound(host: str, port: int) -> socket.socket:
    """Before the models load, so that a port in use is reported at once."""
    try:
        family, kind, protocol, _, address = socket.getaddrinfo(host, port, type=socket.SOCK_STREAM)[0]
        listener = socket.socket(
            family, kind, protocol
        )  # Only with the protocol does asyncio turn off Nagle's delay.
        if sys.platform != "win32":
            listener.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        listener.bind(address)
    except OSError as error:
        raise InputError(
            f"Cannot listen on {host} port {port}: {error.strerror}. Choose another with --port."
        ) from None
    return listener


def mcp(
    reference: options.Reference = None,
    llm: options.Llm = None,
    llm_all: options.LlmAll = False,
    llm_seconds: options.LlmSeconds = 60,
    location: options.Location = None,
    demo: options.Demo = False,
    model: options.Model = None,
) -> None:
    """Offer search, verification and evidence to an assistant, over MCP on stdin and stdout."""
    from dejacheck.api.assistants import create_server

    with open_index(
        location, demo, model, demo_pictures=True, llm=llm_of(llm, llm_seconds, llm_all), reference=reference
    ) as index:
        create_server(index).run()
