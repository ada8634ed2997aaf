"""An OpenID Connect provider that signs in whoever `person` says, and insists on PKCE."""

import base64
import hashlib
import time
from urllib.parse import urlencode
from uuid import uuid4

import jwt
from aiohttp import web

from tests.simulators.server import Server

CLIENT, SECRET = "makegood-client", "the-client-secret-of-the-test-provider"


class IdentityProvider(Server):
    def __init__(self):
        self.person, self.codes = {}, {}

    @property
    def environment(self):
        return {
            "MAKEGOOD_OIDC_URL": self.address,
            "MAKEGOOD_OIDC_CLIENT_ID": CLIENT,
            "MAKEGOOD_OIDC_CLIENT_SECRET": SECRET,
            "MAKEGOOD_OIDC_NAME": "Acme SSO",
            "MAKEGOOD_GOOGLE_CLIENT_ID": CLIENT,
            "MAKEGOOD_GOOGLE_CLIENT_SECRET": SECRET,
        }

    def routes(self):
        return [
            web.get("/.well-known/openid-configuration", self._describe),
            web.get("/authorize", self._authorize),
            web.post("/token", self._token),
            web.get("/userinfo", self._userinfo),
        ]

    async def _describe(self, _request):
        ends = {"authorization": "authorize", "token": "token", "userinfo": "userinfo"}
        found = {f"{name}_endpoint": f"{self.address}/{path}" for name, path in ends.items()}
        return web.json_response(
            found | {"issuer": self.address, "jwks_uri": f"{self.address}/keys"}
        )

    async def _authorize(self, request):
        self.codes[code := uuid4().hex] = request.query["code_challenge"]
        back = urlencode({"code": code, "state": request.query["state"]})
        raise web.HTTPFound(f"{request.query['redirect_uri']}?{back}")

    async def _token(self, request):
        form = await request.post()
        proof = base64.urlsafe_b64encode(hashlib.sha256(form["code_verifier"].encode()).digest())
        if (self.codes.pop(form["code"]), form["client_secret"]) != (
            proof.decode().rstrip("="),
            SECRET,
        ):
            raise web.HTTPBadRequest
        claims = self.person | {"iss": self.address, "aud": CLIENT, "exp": int(time.time()) + 60}
        return web.json_response({"access_token": "a", "id_token": jwt.encode(claims, SECRET)})

    async def _userinfo(self, _request):
        return web.json_response(self.person)
