"""What the API's documentation leaves open. A client must be right under every reading, so tests can choose one."""

from dataclasses import dataclass


@dataclass(slots=True)
class Unconfirmed:
    """`workspace.unconfirmed`. tests/smoke/smoke asks a real workspace the same questions."""

    cancel_blocked: str = "works"  # cancelling a task that waits for another: "works", "refused" or "ignored"
    one_time_retries: bool = True  # max_retries is honoured in a one-time run
    stale_reads_after_repair: int = 0  # so many runs/get after a repair still show the run as it had ended
    repairs_succeeded: bool = True  # a task that had succeeded may be repaired
    repair_takes_depends_on: bool = True  # a repaired task waits for what the job says, not for what the run had
    runs_show_descriptions: bool = True  # a run's tasks carry their description
    skip_counts_as_attempt: bool = True  # a repaired task that had never begun gets the next attempt_number
