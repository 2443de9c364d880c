"""`watch`: how soon a webhook becomes an event, and what an idle poll costs."""

import statistics

from harness import LATENCY, Table, measure, sandbox, timed
from watching import LISTENING, ended_run, events, listening_port, send, webhook

WEBHOOKS = 30
DAY = 86_400_000
POLL = ["watch", "--once", "--state", "watch.json"]


def webhook_delays():
    with sandbox() as project:
        job = project.workspace.jobs.add("nightly")
        process = project.start("watch", "--listen", 0, "--interval", "1h", "--state", "watch.json", env=LISTENING)
        try:
            process.wait_for("Watching")
            port = listening_port(process)

            def announce():
                run = ended_run(project.workspace, job)
                send(port, webhook(run.id))
                process.wait_for(str(run.id))

            return [timed(announce) for _ in range(WEBHOOKS)]
        finally:
            process.kill()


def poll_row(history, burst):
    with sandbox() as project:
        workspace = project.workspace
        now = workspace.clock.epoch_ms
        workspace.runs.record(start_time=now() - 30 * DAY)
        for index in range(1, history + 1):
            workspace.runs.record(end_time=now() - index * 60_000)

        def poll(expected):
            workspace.log.clear()
            measurement = measure(project, *POLL)
            assert len(events(measurement.result.out)) == expected
            return f"{len(workspace.log)} requests, {measurement.seconds:.1f} s"

        first = poll(0)
        for _ in range(burst):
            workspace.runs.record(end_time=now() - 1)
        return [f"{history:,}", first, f"{burst:,}", poll(burst), poll(0)]


def tables():
    delays = webhook_delays()
    method = f"""From sending a webhook to reading its event on standard output, {WEBHOOKS} times, with a state file.
        It includes one `runs/get` at {LATENCY * 1000:.0f} ms of latency."""
    cells = [f"{delay * 1000:.0f} ms" for delay in (statistics.median(delays), max(delays))]
    yield Table("From a webhook to an event", method, ["Median", "Slowest"], [cells])

    method = f"""Three runs of `watch --once` on all jobs, at {LATENCY * 1000:.0f} ms of latency, while one run has been
        going for 30 days. The new runs come between the first poll and the second."""
    columns = ["Runs in the history", "First poll", "New runs", "The poll that reports them", "The idle poll after it"]
    yield Table("What a poll of `watch` costs", method, columns, [poll_row(100, 1), poll_row(10_000, 1200)])
