"""The study's pages. A browser gets random tokens and pixels, never a trial's class or level."""

import hashlib
import re
import secrets
import string

from flask import Flask, abort, make_response, redirect, render_template, request, url_for
from werkzeug import Response
from werkzeug.exceptions import HTTPException

from .store import Progress, Study

_COOKIE = "lattice_study"
_KEYS = "123456789" + string.ascii_lowercase
_HEADERS = {
    # A proxy that compressed the pictures would make their lengths differ.
    "Cache-Control": "no-store, no-transform",
    "Content-Security-Policy": "default-src 'self'; img-src 'self' data:; frame-ancestors 'none'",
    "X-Content-Type-Options": "nosniff",
}


def _own_cookie(study: Study) -> str:
    """Studies on one host share their cookies, so a hand-over sets one for its study alone."""
    return f"{_COOKIE}_{study.identity()}"


def _participant(study: Study) -> str:
    """Return the browser's token, or an empty string."""
    token = request.cookies.get(_own_cookie(study)) or request.cookies.get(_COOKIE, "")
    return token if re.fullmatch("[0-9a-f]{32}", token) else ""


def _required_participant(study: Study) -> str:
    return _participant(study) or abort(400, "The study needs its cookie to keep your place.")


def _remember(response: Response, name: str, token: str) -> Response:
    response.set_cookie(name, token, max_age=365 * 86400, httponly=True, samesite="Lax")
    return response


def _tag(participant: str) -> str:
    """Return a participant's name in addresses. Unlike the token, it is safe to share."""
    return hashlib.sha256(participant.encode()).hexdigest()[:12]


def _go_to(page: str, participant: str, notice: str | None = None) -> Response:
    """Redirect to a participant's page, so that Back and Reload never send a form again."""
    return redirect(url_for(page, tag=_tag(participant), notice=notice), 303)


def _page(template: str, participant: str, **values: object) -> Response:
    """Render a page whose links and forms are for this participant alone."""
    return make_response(render_template(template, tag=_tag(participant), **values))


def _mark(participant: str, progress: Progress) -> str:
    """Return what ties a hand-over form to one participant at one point of the study."""
    return hashlib.sha256(f"{participant} {progress.answered}".encode()).hexdigest()[:16]


def _field(name: str) -> str:
    values = request.form.getlist(name)
    return values[0] if len(values) == 1 else abort(400, f"The form needs exactly one {name}.")


def _png(picture: bytes | None) -> Response:
    return Response(picture or abort(404, "This picture is not on show."), mimetype="image/png")


def create_app(study: Study) -> Flask:
    """Return the WSGI application of a study."""
    app = Flask(__name__)
    app.jinja_env.globals.update(study=study, keys=_KEYS)
    choices = [str(index) for index in range(len(study.classes))]

    @app.before_request
    def check_tag() -> Response | None:
        """Stop a request from a page that was made for another participant than the cookie's."""
        participant = _participant(study)
        tag = request.args.get("tag")
        if tag is None or tag == _tag(participant):
            return None
        if request.method == "POST":
            # The notice gets an address of its own, to which Back and Reload can return.
            return redirect(url_for("trial", tag=tag), 303)
        if not participant:
            return make_response(render_template("no_cookie.html"), 400)
        return make_response(render_template("handed_over.html"), 410)

    @app.get("/")
    def introduction() -> Response:
        # The token is given out before the start, so that a double click starts only once.
        token = _participant(study) or secrets.token_hex(16)
        progress = study.progress(token)
        finished = progress is not None and progress.trial is None
        page = _page("end.html" if finished else "introduction.html", token, progress=progress)
        own = _own_cookie(study)
        return _remember(page, own if own in request.cookies else _COOKIE, token)

    @app.post("/start")
    def start() -> Response:
        participant = _required_participant(study)
        study.enrol(participant)
        return _go_to("trial", participant)

    @app.get("/trial")
    def trial() -> Response:
        participant = _participant(study)
        progress = study.progress(participant)
        if progress is None:
            return redirect("/", 303)
        return _page("trial.html" if progress.trial else "end.html", participant, progress=progress)

    @app.post("/answer")
    def answer() -> Response:
        participant, token, choice = _required_participant(study), _field("trial"), _field("choice")
        if choice not in choices:
            abort(400, "That is not one of the classes.")
        stored = study.answer(participant, token, int(choice))
        if stored is None:
            abort(404, "That is not one of your pictures.")
        if stored != int(choice):
            return _go_to("trial", participant, notice="kept")
        return _go_to("trial", participant)

    @app.get("/leave")
    def confirm() -> Response:
        participant = _participant(study)
        progress = study.progress(participant)
        if progress is None:
            return redirect("/", 303)
        mark = _mark(participant, progress)
        return _page("confirm.html", participant, progress=progress, mark=mark)

    @app.post("/leave")
    def leave() -> Response:
        participant = _required_participant(study)
        progress = study.progress(participant)
        if progress is None:
            return redirect("/", 303)
        up_to_date = request.form.get("mark") == _mark(participant, progress)
        agreed = progress.trial is None or "sure" in request.form
        if not (up_to_date and agreed):
            return _go_to("confirm", participant)
        return _remember(redirect("/", 303), _own_cookie(study), secrets.token_hex(16))

    @app.get("/picture/<token>")
    def picture(token: str) -> Response:
        return _png(study.picture(_participant(study), token))

    @app.get("/example/<int:photograph>")
    def example(photograph: int) -> Response:
        response = _png(study.example(photograph))
        response.cache_control.no_cache = True  # kept, but checked before each use
        response.add_etag()
        return response.make_conditional(request)

    @app.errorhandler(HTTPException)
    def refuse(error: HTTPException) -> Response:
        response = make_response(error.get_response())
        response.set_data(render_template("error.html", error=error))
        return response

    @app.after_request
    def protect(response: Response) -> Response:
        for name, value in _HEADERS.items():
            response.headers.setdefault(name, value)
        return response

    return app
