"""The listings that a bundle's variables can look names up in, where no other service has them."""

import re

from ..protocol import Service, Violation, compact, page, route

PAGING = {"page_size": int, "page_token": str}
# The members that hold the name and the id.
KINDS = {
    "alert": ("display_name", "id"),
    "cluster_policy": ("name", "policy_id"),
    "dashboard": ("name", "id"),
    "instance_pool": ("instance_pool_name", "instance_pool_id"),
    "metastore": ("name", "metastore_id"),
    "notification_destination": ("display_name", "id"),
    "query": ("display_name", "id"),
    "service_principal": ("displayName", "applicationId"),
}


class NamedObjects(Service):
    name = "named"

    def __init__(self, workspace):
        super().__init__(workspace)
        self.all = {kind: [] for kind in KINDS}

    def add(self, kind, name):
        """Returns its id."""
        name_member, id_member = KINDS[kind]
        self.all[kind].append({name_member: name, id_member: f"{kind}-{self.workspace.new_id()}"})
        return self.all[kind][-1][id_member]

    def _page(self, request, kind, array):
        items, token = page(request, self.all[kind], min(self.workspace.page_size, 20))
        return compact({array: items, "next_page_token": token})

    @route("GET", "/api/2.0/sql/alerts", query=PAGING)
    def alerts(self, request):
        return self._page(request, "alert", "results")

    @route("GET", "/api/2.0/sql/queries", query=PAGING)
    def queries(self, request):
        return self._page(request, "query", "results")

    @route("GET", "/api/2.0/notification-destinations", query=PAGING)
    def destinations(self, request):
        return self._page(request, "notification_destination", "results")

    @route("GET", "/api/2.1/unity-catalog/metastores", query={"max_results": int, "page_token": str})
    def metastores(self, request):
        return self._page(request, "metastore", "metastores")

    @route("GET", "/api/2.0/policies/clusters/list")
    def policies(self, request):
        return compact({"policies": self.all["cluster_policy"]})

    @route("GET", "/api/2.0/instance-pools/list")
    def pools(self, request):
        return compact({"instance_pools": self.all["instance_pool"]})

    @route("GET", "/api/2.0/preview/sql/dashboards", query={"q": str, "page": int, "page_size": int})
    def dashboards(self, request):
        found = [item for item in self.all["dashboard"] if request.query.get("q", "") in item["name"]]
        number, size = request.query.get("page", 1), request.query.get("page_size", 25)
        return {"count": len(found), "page": number, "results": found[(number - 1) * size : number * size]}

    @route("GET", "/api/2.0/preview/scim/v2/ServicePrincipals", query={"filter": str, "startIndex": int, "count": int})
    def service_principals(self, request):
        wanted = re.fullmatch(r"displayName eq '(.*)'", request.query.get("filter", ""))
        if not wanted:
            raise Violation("Expected a filter on displayName")
        found = [item for item in self.all["service_principal"] if item["displayName"] == wanted[1]]
        start = request.query.get("startIndex", 1)
        return compact({"totalResults": len(found), "startIndex": start, "Resources": found[start - 1 :]})
