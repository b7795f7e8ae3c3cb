"""The `kinesep-dashboard` command."""

import argparse
import contextlib
import gc
import logging
import signal
import socket
import sys
import threading
import webbrowser
from collections.abc import Callable, Sequence
from concurrent.futures import Future
from typing import Any

import kinesep as ks

LOOPBACK = "127.0.0.1"
DEFAULT_PORT = 5006


def main(argv: Sequence[str] | None = None) -> int:
    arguments = _parser().parse_args(argv)
    try:
        _serve(arguments.file, arguments.address, arguments.port, not arguments.no_browser)
    except ks.InputError as error:
        print(f"kinesep-dashboard: {error}", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        pass
    return 0


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="kinesep-dashboard", description="Separate a dynamic study, live in the browser."
    )
    parser.add_argument(
        "file", nargs="?", metavar="FILE", help="study or workspace (default: a phantom)"
    )
    parser.add_argument(
        "--port", type=int, help=f"0 takes any free port (default: {DEFAULT_PORT} if it is free)"
    )
    parser.add_argument(
        "--address", default=LOOPBACK, help="address to listen on (default: %(default)s)"
    )
    parser.add_argument("--no-browser", action="store_true", help="only print the page's address")
    return parser


def _serve(file: str | None, address: str, port: int | None, open_browser: bool) -> None:
    # The imports make many lasting objects. Searching those for garbage would slow the start,
    # and later stall the stream.
    gc.disable()
    port = _free_port(address, port)
    import panel as pn

    from .browser import figures
    from .browser.component import KinesepPage

    figures.as_json()
    logging.getLogger("asyncio").addFilter(_is_not_closed_tab)
    # The engine and the study load while the browser starts and fetches its scripts.
    loaded: Future[Callable[[KinesepPage], None]] = Future()

    def load() -> None:
        try:
            loaded.set_result(_load(file))
        except Exception as error:
            loaded.set_exception(error)
            server.io_loop.add_callback(server.io_loop.stop)

    def session() -> KinesepPage:
        page = KinesepPage()
        server.io_loop.add_future(loaded, lambda _: loaded.exception() or loaded.result()(page))
        return page

    hosts = {"localhost", LOOPBACK, address, socket.gethostname().lower()}
    server = pn.serve(
        session,
        address=address,
        port=port,
        websocket_origin=[f"{host}:{port}" for host in hosts],
        title="Kinesep",
        show=False,
        start=False,
        verbose=False,
    )
    server.start()
    url = f"http://{LOOPBACK if address == '0.0.0.0' else address}:{port}/"
    print(f"Kinesep is at {url} (Ctrl+C stops it)", flush=True)
    threading.Thread(target=load, daemon=True).start()
    if open_browser:
        threading.Thread(target=webbrowser.open, args=(url,), daemon=True).start()
    # Being terminated then cleans up as Ctrl+C does, uploads that are being read included.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    server.io_loop.start()
    loaded.result()


def _load(file: str | None) -> Callable[[Any], None]:
    """What gives each page an explorer of its own. Raises if the file cannot be used."""
    from .explorer import Explorer
    from .session.opening import open_files
    from .work.document import Recipe
    from .work.files import at_path
    from .work.steering import check
    from .work.study import as_study
    from .work.workspace import is_workspace, read_work

    study, saved = None, read_work(at_path(file)) if file and is_workspace(at_path(file)) else None
    # The page can ask which view is meant, offer another method, or take a timing.
    with contextlib.suppress(ks.ChoiceNeeded, ks.UnsuitableMethod, ks.TimingError):
        opened = saved[0].study if saved else as_study(file)
        if file and not saved:
            check(opened, Recipe(ks.DEFAULT_METHOD))  # refuses what cannot be separated
        study = opened
    gc.freeze()
    gc.set_threshold(5000, 20, 100)  # a full collection stalls every page for a fifth of a second
    gc.enable()

    def show(page: Any) -> None:
        explorer = Explorer(study or as_study(None))
        if saved:
            explorer.session.begin_again(*saved)
        elif file and study is None:
            open_files(explorer.session, at_path(file))
        explorer.show_on(page)

    return show


def _is_not_closed_tab(record: logging.LogRecord) -> bool:
    """Closing a tab in the middle of a frame is no reason to print a traceback."""
    return "WebSocketClosedError" not in record.getMessage()


def _free_port(address: str, wanted: int | None) -> int:
    if wanted is None:
        with contextlib.suppress(ks.InputError):
            return _free_port(address, DEFAULT_PORT)
    try:
        with socket.create_server((address, wanted or 0)) as probe:
            return probe.getsockname()[1]
    except (OSError, OverflowError) as error:
        raise ks.InputError(f"Cannot listen on {address}, port {wanted or 0}: {error}") from error
