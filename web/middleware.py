import logging
import re
import sys
from contextlib import suppress
from urllib.parse import urlsplit

from django.db import InterfaceError, OperationalError
from django.http import HttpRequest, HttpResponse, HttpResponseBase, JsonResponse
from django.shortcuts import render
from django.utils.deprecation import MiddlewareMixin
from django.views import defaults

from accounts import disk
from accounts.errors import Busy, NotFound, RateLimited, RequestError, Suspended, Unavailable
from accounts.uploads import DiskFull
from agents.knowledge import extraction
from approvals import return_labels
from chat import attachments, photos
from chat.channels.email import inbound_webhooks, mime
from chat.languages import texts
from stores.imports import files
from web.desk import errors as desk_errors
from web.widget import errors, theme

logger = logging.getLogger(__name__)

MAX_BODY_BYTES = 256 * 2**10
BASE_CSP = (
    "default-src 'self'; object-src 'none'; img-src 'self' data:; "
    "base-uri 'none'; form-action 'self'"
)
EXTRA_BODY_BYTES = {
    re.compile(r"/api/v1/shop|/t/[\w-]+/imports/upload/"): files.MAX_BYTES,
    re.compile(r"/api/v1/articles/upload|/t/[\w-]+/knowledge/upload/"): 5 * extraction.MAX_BYTES,
    re.compile(r"/api/v1/articles.*|/t/[\w-]+/knowledge/.*"): 2 * 2**20,
    re.compile(r"/api/v1/emails"): mime.MAX_BYTES,
    re.compile(r"/hooks/email/.+"): inbound_webhooks.MAX_BYTES,
    re.compile(r"/demo/mail/"): photos.MAX_BYTES,
    re.compile(r"/widget/api/[\w-]+/photos"): photos.MAX_BYTES,
    re.compile(r"/t/[\w-]+/conversations/[\w-]+/attach/"): attachments.MAX_REPLY_BYTES,
    re.compile(r"/(api/v1|t/[\w-]+)/returns/[\w-]+/label/.+"): return_labels.MAX_BYTES,
}
JSON_PATHS = ("/api/", "/hooks/")
MACHINE_PATHS = (*JSON_PATHS, "/widget/")
S3_PACKAGES = ("boto3.", "botocore.")  # By name, because they are optional.


class MethodNotAllowed(RequestError):
    status = 405


class RequestGuardMiddleware(MiddlewareMixin):
    """Rejects NUL characters, renders `RequestError`s, and sets the content security policy."""

    def process_request(self, request: HttpRequest) -> HttpResponse | None:
        if "\0" in request.path or "%00" in request.META.get("QUERY_STRING", ""):
            return error_response(request, RequestError("The URL contains a NUL character."))
        return None

    def process_exception(self, request: HttpRequest, error: Exception) -> HttpResponse | None:
        return _response_for_exception(request, error)

    def process_response(
        self, request: HttpRequest, response: HttpResponseBase
    ) -> HttpResponseBase:
        if response.status_code == 405 and not request.path.startswith(MACHINE_PATHS):
            allowed = response.get("Allow", "")
            response = error_response(
                request, MethodNotAllowed("This URL does not accept that kind of request.")
            )
            response["Allow"] = allowed
        if request.method == "POST" and _is_external_redirect(request, response):
            # Browsers apply the CSP's `form-action` to redirects too, so leave by way of our own
            # page.
            cookies, context = response.cookies, {"address": response["Location"]}
            response = render(request, "leaving.html", context)
            response.cookies = cookies
        response.setdefault("Content-Security-Policy", f"{BASE_CSP}; frame-ancestors 'none'")
        response.setdefault("Cache-Control", "no-store")
        return response


def max_body_bytes(path: str) -> int:
    larger = (size for paths, size in EXTRA_BODY_BYTES.items() if paths.fullmatch(path))
    return MAX_BODY_BYTES + next(larger, 0)


def _is_external_redirect(request: HttpRequest, response: HttpResponseBase) -> bool:
    url = response.get("Location", "")
    return url.startswith(("https://", "http://")) and urlsplit(url).netloc != request.get_host()


def _response_for_exception(request: HttpRequest, error: object) -> HttpResponse | None:
    if type(error).__module__.startswith(S3_PACKAGES):
        logger.error("File storage failed during %s: %s", request.path, error)
        error = Unavailable("Makegood's file storage did not answer. Please try again.")
    if isinstance(error, OperationalError | InterfaceError):
        logger.error("The database failed during %s: %s", request.path, error)
        error = Unavailable("Makegood's database did not answer. Please try again.")
    elif disk.is_full_error(error):
        logger.error("The disk was full during %s: %s", request.path, error)
        for handler in request.upload_handlers:  # Django would leave a partial temporary file.
            with suppress(OSError):
                handler.upload_interrupted()
        error = DiskFull()
    return error_response(request, error) if isinstance(error, RequestError) else None


def error_response(request: HttpRequest, error: RequestError) -> HttpResponse:
    response = _render_error(request, error)
    if isinstance(error, RateLimited | Busy):
        response["Retry-After"] = error.retry_after
    return response


def _render_error(request: HttpRequest, error: RequestError) -> HttpResponse:
    if request.path.startswith("/widget/api/"):
        cause = error.args[0] if error.args else ""
        detail = texts.render(cause, theme.translator_for(request))
        return JsonResponse({"detail": detail}, status=error.status)
    if request.path.startswith(JSON_PATHS):
        return JsonResponse({"detail": str(error)}, status=error.status)
    if f"{request.path}/".startswith(errors.PATHS):
        return errors.render_error(request, error)
    if "HX-Request" in request.headers:
        return HttpResponse(str(error), "text/plain; charset=utf-8", status=error.status)
    if (member := vars(request).get("member")) and not isinstance(error, Unavailable):
        return desk_errors.render_error(request, member, error)
    if error.status == 404:
        return render(request, "404.html", status=404)
    context = {"cause": str(error), "is_suspended": isinstance(error, Suspended)}
    return render(request, "refused.html", context, status=error.status)


def not_found(request: HttpRequest, exception: Exception) -> HttpResponse:
    return error_response(request, NotFound("There is no such route."))


def server_error(request: HttpRequest) -> HttpResponse:
    """Django brings here what a middleware raised, which `process_exception` never sees."""
    return _response_for_exception(request, sys.exception()) or defaults.server_error(request)
