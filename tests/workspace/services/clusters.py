"""Clusters: get, list, start and terminate. Each follows a timeline of states."""

from ..protocol import ApiError, Service, Violation, compact, page, route
from ..shapes import Required

CLUSTER_ID = {"cluster_id": Required(str)}
LIST = {
    "page_size": int,
    "page_token": str,
    "filter_by.cluster_sources": [{"UI", "API", "JOB", "PIPELINE", "PIPELINE_MAINTENANCE", "SQL", "MODELS"}],
    "filter_by.cluster_states": [str],
    "filter_by.is_pinned": bool,
}


class Cluster:
    def __init__(self, clock, cluster_id, name, state, fields):
        self.clock = clock
        self.id = cluster_id
        self.name = name
        self.fields = {"cluster_source": "UI", "spark_version": "15.4.x-scala2.12", "num_workers": 2, **fields}
        self.timeline = [(clock.now(), state)]
        self.start_seconds = 2
        self.start_failure = None  # a termination code such as "INIT_SCRIPT_FAILURE": starting ends in TERMINATED
        self.reason = {"code": "INACTIVITY", "type": "SUCCESS", "parameters": {"inactivity_duration_min": "60"}}

    @property
    def state(self):
        now = self.clock.now()
        return [state for at, state in self.timeline if at <= now][-1]

    def become(self, state, then=None, after=0):
        """Is in `state` now, and in `then` some seconds later."""
        now = self.clock.now()
        self.timeline = [(now, state), (now + after, then or state)]

    def start(self):
        if self.start_failure:
            details = {"databricks_error_message": "The cluster could not be launched."}
            self.reason = {"code": self.start_failure, "type": "CLIENT_ERROR", "parameters": details}
        self.become("PENDING", "TERMINATED" if self.start_failure else "RUNNING", self.start_seconds)

    def demand(self, at):
        """A run starts a terminated cluster. Returns how long it waits, and whether the cluster then runs."""
        if self.state == "TERMINATED":
            self.start()
        settled, state = self.timeline[-1]
        return max(0, settled - at), state in ("RUNNING", "RESIZING")

    def check_takes_runs(self):
        if self.fields["cluster_source"] not in ("UI", "API"):
            raise ApiError(400, "INVALID_PARAMETER_VALUE", f"Cluster {self.id} is not an all-purpose cluster.")
        if not self.fields.get("workload_type", {}).get("clients", {}).get("jobs", True):
            raise ApiError(400, "INVALID_PARAMETER_VALUE", f"The cluster {self.id} does not support jobs workload")

    def document(self):
        state = self.state
        return compact(
            {
                "cluster_id": self.id,
                "cluster_name": self.name,
                "state": state,
                "state_message": "",
                "spark_context_id": 2**63 - 25,
                "termination_reason": self.reason if state in ("TERMINATING", "TERMINATED") else None,
                **self.fields,
            }
        )


class Clusters(Service):
    name = "clusters"

    def __init__(self, workspace):
        super().__init__(workspace)
        self.all = {}

    def add(self, name, state="RUNNING", cluster_id=None, **fields):
        cluster_id = cluster_id or f"0102-030405-abcd{1234 + len(self.all)}"
        self.all[cluster_id] = Cluster(self.workspace.clock, cluster_id, name, state, fields)
        if self.workspace.realistic:
            self.all[cluster_id].start_seconds = self.workspace.compute.overheads.boot
        return self.all[cluster_id]

    def find(self, cluster_id):
        if cluster_id not in self.all:
            raise ApiError(400, "INVALID_PARAMETER_VALUE", f"Cluster {cluster_id} does not exist")
        return self.all[cluster_id]

    @route("GET", "/api/2.1/clusters/get", query=CLUSTER_ID)
    def get(self, request):
        return self.find(request.query["cluster_id"]).document()

    @route("GET", "/api/2.1/clusters/list", query=LIST)
    def list_clusters(self, request):
        size = request.query.get("page_size") or 20
        if not 0 < size <= 100:
            raise Violation("page_size must be at most 100")
        documents = [cluster.document() for cluster in self.all.values()]
        for key, field in (("cluster_sources", "cluster_source"), ("cluster_states", "state")):
            if wanted := request.query.get(f"filter_by.{key}"):
                documents = [document for document in documents if document[field] in wanted]
        documents, token = page(request, documents, min(size, self.workspace.page_size))
        return compact({"clusters": documents, "next_page_token": token or ""})

    @route("POST", "/api/2.1/clusters/start", body=CLUSTER_ID)
    def start(self, request):
        cluster = self.find(request.json["cluster_id"])
        if cluster.state != "TERMINATED":
            raise ApiError(
                400, "INVALID_STATE", f"Cluster {cluster.id} is in unexpected state {cluster.state.title()}."
            )
        cluster.start()
        return {}

    @route("POST", "/api/2.1/clusters/delete", body=CLUSTER_ID)
    def terminate(self, request):
        cluster = self.find(request.json["cluster_id"])
        if cluster.state not in ("TERMINATING", "TERMINATED"):
            cluster.reason = {"code": "USER_REQUEST", "type": "SUCCESS", "parameters": {"username": request.user}}
            cluster.become("TERMINATING", "TERMINATED", 1)
        return {}
