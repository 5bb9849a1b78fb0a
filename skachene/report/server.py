"""Serve the page on loopback, at an address that only the user is told."""

import contextlib
import mimetypes
import os
import re
import secrets
import socket
import threading
import zlib
from collections.abc import Iterator
from typing import Any

import flask
import numpy as np
from werkzeug.exceptions import HTTPException
from werkzeug.serving import WSGIRequestHandler, make_server

from skachene.errors import InputError, describe_error
from skachene.report.corrections import Labels, NewerLabelsError
from skachene.report.review import Review

HOST = "127.0.0.1"
MAX_POINTS = 20_000  # A fruit has up to 700 achenes.
_HEADERS = {
    "Content-Security-Policy": "default-src 'self'; img-src 'self' data:; frame-ancestors 'none'",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "no-store",
}


@contextlib.contextmanager
def serve(review: Review, *, port: int | None = None) -> Iterator[str]:
    """Serve a review from a background thread, and yield the page's address.

    The address holds a secret, which keeps out other sites and other users of the machine.

    Parameters
    ----------
    review : Review
    port : int, optional
        By default it follows from the labels folder, because a browser keeps by port the edits
        that it made while no review ran. If that one is taken, the next free one is used.
    """
    secret = secrets.token_urlsafe(16)
    app = create_app(review, secret)
    usual = 20_000 + zlib.crc32(os.fsencode(review.folder)) % 10_000
    with _listen(range(usual, usual + 20) if port is None else [port]) as listener:
        options: dict[str, Any] = {"threaded": True, "request_handler": _QuietHandler}
        server = make_server(HOST, 0, app, fd=listener.fileno(), **options)
    thread = threading.Thread(target=server.serve_forever, args=(0.1,), daemon=True)
    thread.start()
    try:
        yield f"http://{HOST}:{server.port}/{secret}/"
    finally:
        server.shutdown()
        thread.join()


def create_app(review: Review, secret: str) -> flask.Flask:
    """The page and its requests, all under ``/secret/``."""
    # Windows takes these from its registry, where a script may be listed as plain text.
    mimetypes.add_type("text/javascript", ".js")
    app = flask.Flask(__name__, static_folder="page", static_url_path=f"/{secret}/page")
    app.config.update(TRUSTED_HOSTS=[HOST, "localhost"], MAX_CONTENT_LENGTH=100 * MAX_POINTS)
    api = flask.Blueprint("api", __name__, url_prefix=f"/{secret}/api")

    @api.before_request
    def check_request() -> None:
        request, arguments = flask.request, flask.request.view_args or {}
        if request.method not in ("GET", "HEAD") and f"{request.origin}/" != request.host_url:
            flask.abort(403, "Only the review page may save.")
        if arguments.get("id", 0) >= len(review.scans):
            flask.abort(404, "There is no such fruit.")
        if not re.fullmatch(r"[0-9a-f-]{1,64}", arguments.get("name", "0")):
            flask.abort(404, "There is no such draft.")

    @app.get(f"/{secret}/")
    def page() -> flask.Response:
        return app.send_static_file("index.html")

    @api.get("/rows")
    def rows() -> dict[str, Any]:
        return review.rows(flask.request.args.get("since", 0, type=int))

    @api.get("/table.csv")
    def table() -> flask.Response:
        # The mark tells Excel that the names are UTF-8.
        text = review.table().encode("utf-8-sig", "surrogateescape")
        return flask.Response(text, mimetype="text/csv")

    @api.get("/fruit/<int:id>")
    def fruit(id: int) -> dict[str, Any]:
        return review.fruit(id)

    @api.get("/labels/<int:id>")
    def labels(id: int) -> dict[str, Any]:
        return _describe_labels(review.labels(id))

    @api.put("/labels/<int:id>")
    def save(id: int) -> dict[str, Any]:
        body = flask.request.get_json()
        edits = _parse_points(body, review.corrections.ndim), *_parse_start(body)
        return {"version": review.save(id, *edits, body.get("isConfirmed") is True)}

    @api.delete("/labels/<int:id>")
    def unsave(id: int) -> dict[str, Any]:
        review.unsave(id, *_parse_start(flask.request.get_json()))
        return {}

    @api.get("/drafts")
    def drafts() -> dict[str, Any]:
        return {"drafts": review.drafts.left()}

    @api.route("/drafts/<name>", methods=["PUT", "DELETE"])
    def draft(name: str) -> dict[str, Any]:
        if flask.request.method == "PUT":
            review.drafts.write(name, flask.request.get_json())
        else:
            review.drafts.remove(name)
        return {}

    @app.errorhandler(404)
    def lost(error: Exception) -> tuple[str, int]:
        return "Open the address that <code>skachene review</code> printed when it started.", 404

    @app.after_request
    def protect(response: flask.Response) -> flask.Response:
        response.headers.update(_HEADERS)
        return response

    api.register_error_handler(Exception, _explain)
    app.register_blueprint(api)
    return app


def _listen(ports: range | list[int]) -> socket.socket:
    for port in ports:
        try:
            return socket.create_server((HOST, port))
        except OSError as error:
            cause = os.strerror(error.errno or 0).lower()
    raise InputError(f"Port {ports[0]} cannot be used ({cause}); choose another.")


def _describe_labels(labels: Labels) -> dict[str, Any]:
    saved = None if labels.points is None else labels.points.tolist()
    return {
        "scan": labels.scan,
        "version": labels.version,
        "saved": saved,
        "isConfirmed": labels.is_confirmed,
        "notice": labels.obstacle,
    }


def _parse_points(body: Any, ndim: int) -> np.ndarray:
    try:
        points = np.array(body["points"], dtype=float).reshape(len(body["points"]), ndim)
    except (KeyError, TypeError, ValueError, OverflowError):
        flask.abort(400, f"Expected points of {ndim} coordinates.")
    if not np.isfinite(points).all() or len(points) > MAX_POINTS:
        flask.abort(400, f"Expected at most {MAX_POINTS} points, with finite coordinates.")
    return points


def _parse_start(body: Any) -> tuple[str, str | None]:
    """The versions of the scan and of the label file that the page last saw."""
    if not isinstance(body, dict) or not {"scan", "version"} <= body.keys():
        flask.abort(400, "Expected a scan and a version.")
    return body["scan"], body["version"]


def _explain(error: Exception) -> tuple[dict[str, Any], int]:
    """Any failure, as a sentence for the page to show."""
    if isinstance(error, HTTPException):
        return {"error": error.description}, error.code or 500
    if isinstance(error, NewerLabelsError):
        return {"error": str(error), "newer": _describe_labels(error.labels)}, 409
    if not isinstance(error, InputError | OSError):
        flask.current_app.logger.exception("A request failed.")
    return {"error": f"{describe_error(error)}."}, 422 if isinstance(error, InputError) else 500


class _QuietHandler(WSGIRequestHandler):
    def log_request(self, *arguments: Any) -> None:
        """Keep a line for every request out of the terminal."""
