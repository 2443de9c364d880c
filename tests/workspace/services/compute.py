"""What it costs to get compute for a task, and how often compute was started."""

from dataclasses import dataclass

from ..protocol import Service


@dataclass(frozen=True)
class Overheads:
    """In simulated seconds."""

    boot: float = 0  # of a cluster
    on_cluster: float = 0  # for each task, once its cluster is up
    serverless_first: float = 0  # for the first serverless task of a run
    serverless_standard: float = 0  # the same with performance_target STANDARD
    serverless_later: float = 0
    gap: float = 0  # between the end of a task and the launch of the next


# on_cluster and serverless_later are guesses. The others are published by Databricks or were measured by its users.
REALISTIC = Overheads(boot=270, on_cluster=8, serverless_first=30, serverless_standard=300, serverless_later=8, gap=0.4)


class Compute(Service):
    name = "compute"

    def __init__(self, workspace):
        super().__init__(workspace)
        self._ready = {}  # when each job cluster or serverless session is up, by (kind, what shares it)

    @property
    def overheads(self):
        return REALISTIC if self.workspace.realistic else Overheads()

    @property
    def starts(self):
        """Each start of compute so far, as "cluster" or "serverless". All-purpose clusters don't count."""
        with self.workspace.lock:
            for run in self.workspace.runs.all:
                run.advance()
            return [kind for kind, _ in self._ready]

    def acquire(self, attempt, at):
        """How long an attempt that is launched at `at` waits before its code runs."""
        costs, task, run = self.overheads, attempt.task, attempt.run
        session = (run.id, len(run.repairs))  # what a run shares is gone when it ends, so a repair starts it again
        if attempt.serverless:
            standard = run.spec.get("performance_target") == "STANDARD"
            first = costs.serverless_standard if standard else costs.serverless_first
            return max(self._wait(("serverless", session), at, first), costs.serverless_later)
        if "job_cluster_key" in task:
            return self._wait(("cluster", (session, task["job_cluster_key"])), at, costs.boot) + costs.on_cluster
        if "new_cluster" in task:
            return self._wait(("cluster", attempt.id), at, costs.boot) + costs.on_cluster
        return costs.on_cluster if "existing_cluster_id" in task else 0

    def _wait(self, compute, at, seconds):
        return max(0, self._ready.setdefault(compute, at + seconds) - at)
