"""Who is calling: personal tokens, OAuth for service principals, and Me."""

import base64
import math
import secrets
from dataclasses import dataclass
from urllib.parse import parse_qsl

from ..protocol import ApiError, Response, Service, Violation, route

USER = "tester@example.com"
TOKEN = "dapi-test-personal-token"
CLIENT_ID = "7c1f0e52-0000-4000-8000-5e21c0ffee00"
CLIENT_SECRET = "dose-test-client-secret"
ACCOUNT_ID = "0d26daa6-0000-4000-8000-acc0acc0acc0"


@dataclass
class Grant:
    user: str
    expires: float = math.inf
    only: str = "*"  # the requests it may make, such as "jobs/*"


class Auth(Service):
    name = "auth"

    def __init__(self, workspace):
        super().__init__(workspace)
        self.tokens = {TOKEN: Grant(USER)}
        self.clients = {CLIENT_ID: CLIENT_SECRET}
        self.issued = []  # OAuth access tokens, oldest first
        self.lifetime = 3600
        self.refusal = None  # a Response for bad tokens, instead of the usual 403
        self.scopes = {"all-apis"}  # that the client secrets may ask for
        self.unified_id = None  # the host serves many workspaces, and this is the id of ours
        self.blocks_address = False  # an IP access list keeps the client out

    def allow(self, token, user=USER, **limits):
        self.tokens[token] = Grant(user, **limits)
        return token

    def issue(self, user):
        """A token endpoint's reply."""
        token = self.allow(f"oauth-{secrets.token_hex(16)}", user, expires=self.workspace.clock.now() + self.lifetime)
        self.issued.append(token)
        return {"access_token": token, "token_type": "Bearer", "expires_in": self.lifetime, "scope": "all-apis"}

    def expire(self):
        """Ends every OAuth token now, before its time."""
        for token in self.issued:
            self.tokens[token].expires = 0

    def _check_address(self):
        if self.blocks_address:
            message = f"Source IP address: 127.0.0.1 is blocked by Databricks IP ACL for workspace: {self.workspace.id}"
            raise ApiError(403, 403, message)

    def identify(self, request):
        self._check_address()
        named = request.headers["X-Databricks-Workspace-Id"] or request.headers["X-Databricks-Org-Id"]
        if self.unified_id and named != self.unified_id:
            raise Violation("A unified host needs the workspace's id")
        scheme, _, token = request.headers.get("Authorization", "").partition(" ")
        if scheme != "Bearer":
            raise ApiError(401, 401, "Credential was not sent or was of an unsupported type for this API.")
        grant = self.tokens.get(token)
        if not grant or grant.expires <= self.workspace.clock.now():
            error = ApiError(403, 403, "Invalid access token.")
            error.response = self.refusal or error.response
            raise error
        if not request.matches(grant.only):
            raise ApiError(403, "PERMISSION_DENIED", "Provided access token does not have required scopes.")
        return grant.user

    def _origin(self, request):
        return f"{self.workspace.url.partition(':')[0]}://{request.headers['Host']}"

    @route("GET", "/.well-known/databricks-config", public=True)
    def host_metadata(self, request):
        if self.unified_id:
            return {
                "oidc_endpoint": f"{self._origin(request)}/oidc/accounts/{{account_id}}",
                "host_type": "UNIFIED_HOST",
            }
        return {"oidc_endpoint": f"{self._origin(request)}/oidc", "workspace_id": str(self.workspace.id)}

    def _issuer_path(self, account):
        if account != (ACCOUNT_ID if self.unified_id else None):
            raise ApiError(404, "NOT_FOUND", "There is no such issuer.")
        return f"/oidc/accounts/{account}" if account else "/oidc"

    @route("GET", "/oidc/.well-known/oauth-authorization-server", public=True)
    @route("GET", "/oidc/accounts/{account}/.well-known/oauth-authorization-server", public=True)
    def discovery(self, request, account=None):
        issuer = self._origin(request) + self._issuer_path(account)
        return {
            "issuer": issuer,
            "authorization_endpoint": f"{issuer}/v1/authorize",
            "token_endpoint": f"{issuer}/v1/token",
        }

    @route("POST", "/oidc/v1/token", body=bytes, public=True)
    @route("POST", "/oidc/accounts/{account}/v1/token", body=bytes, public=True)
    def token(self, request, account=None):
        self._check_address()
        self._issuer_path(account)
        form = dict(parse_qsl(request.body.decode()))
        if request.headers.get_content_type() != "application/x-www-form-urlencoded":
            raise Violation("The token request must be a form")
        if form.keys() - {"assume_group"} != {"grant_type", "scope"} or form["grant_type"] != "client_credentials":
            raise Violation(f"Unexpected token request {form}")
        if lacking := set(form["scope"].split(" ")) - self.scopes:
            description = f"Scopes '{' '.join(sorted(lacking))}' are not assigned to the client"
            return Response.of({"error": "access_denied", "error_description": description}, 403)
        for client, secret in self.clients.items():
            if request.headers["Authorization"] == "Basic " + base64.b64encode(f"{client}:{secret}".encode()).decode():
                return self.issue(client)
        return Response.of({"error": "invalid_client", "error_description": "Client authentication failed"}, 401)

    @route(
        "GET", "/api/2.0/preview/scim/v2/Me", query={"attributes": str, "excludedAttributes": str}, limit=255, per=60
    )
    def me(self, request):
        document = {"id": "4503599627370497", "userName": request.user, "displayName": "Tester", "active": True}
        return Response.of(document, headers={"X-Databricks-Org-Id": self.workspace.id})
