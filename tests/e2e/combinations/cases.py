"""Which features are tried together, on which steps, and what goes wrong. A seed decides everything."""

import itertools
import random
import signal
from dataclasses import dataclass, field, replace
from typing import NamedTuple

FEATURES = ("resume", "changed", "each", "j", "keep-going", "retries", "select", "deploy", "signal")
SECRET = "sesame-4711-open"
SETTER, READER = "a", "c"  # of a task value, where one is passed


class Pipeline(NamedTuple):
    needs: dict  # of each step, in an order in which they can run
    selections: dict  # the steps that some patterns of --select stand for

    def before(self, step):
        """All that a step needs, at any depth."""
        return {each for need in self.needs[step] for each in (need, *self.before(need))}


SMALL = Pipeline({"a": "", "b": "", "c": "a", "d": "bc"}, {"a+": "acd", "+c b": "abc", "a b d": "abd"})
LARGE = Pipeline(
    {"a": "", "b": "a", "c": "a", "d": "", "e": "bd", "f": ""},
    {"a+": "abce", "+e": "abde", "a e f": "aef", "b+ f": "bef", "d": "d"},
)


class Work(NamedTuple):
    step: str
    day: str

    def __repr__(self):
        return self.step + self.day


class Stop(NamedTuple):
    """A signal. It comes at the first of these moments, or else just after a failure that ends the command."""

    number: signal.Signals
    execution: int  # while this one of the command's executions is under way
    request: int | None  # while the workspace has this one of its requests in hand


@dataclass
class Command:
    """What a user asks for, and the luck that they have."""

    steps: str
    days: str = "1"
    select: str = ""
    jobs: int = 1
    retries: int = 0
    keep_going: bool = False
    changed: bool = False
    deploy: bool = False
    resume: str = ""  # "by flag" or "by id"
    only_remaining: bool = False
    failures: dict = field(default_factory=dict)  # how many times in a row each Work fails
    stop: Stop | None = None

    @property
    def work(self):
        return [Work(step, day) for day in self.days for step in self.steps]

    def fails_for_good(self, work):
        return self.failures.get(work, 0) > self.retries

    def arguments(self, target, prefix, invocation):
        """`target` chooses the whole pipeline, and `prefix` begins the name of each of its steps."""
        words = ["--json", "--param", f"api_token={SECRET}"]
        words += ["--changed"] * self.changed + ["--deploy"] * self.deploy + ["--only-remaining"] * self.only_remaining
        words += ["--param", f"day={self.days}"] * (len(self.days) == 1)
        if self.resume == "by id":
            return ["resume", invocation, "--env", "dev", *words]
        words += ["--resume"] * bool(self.resume) + ["--keep-going"] * self.keep_going
        words += ["--each", "day=" + ",".join(self.days)] * (len(self.days) > 1)
        words += ["-j", str(self.jobs)] * (self.jobs > 1) + ["--retries", str(self.retries)] * (self.retries > 0)
        for pattern in self.select.split():
            words += ["--select", "+" + prefix + pattern[1:] if pattern[0] == "+" else prefix + pattern]
        return [*target, *words]


@dataclass
class Case:
    way: str
    features: tuple
    seed: str = "0"
    pipeline: Pipeline = SMALL

    def __post_init__(self):
        self.random = random.Random(str(self))
        self.order = random.Random(str(self))  # in which steps end; how often it is asked varies from run to run

    def __str__(self):
        return "+".join([self.way, *self.features, self.seed])

    @property
    def is_large(self):
        return self.pipeline is LARGE

    def command(self):
        """The command that has the case's features, as yet without bad luck."""
        has, is_large = self.features.__contains__, self.is_large
        command = Command("".join(self.pipeline.needs))
        command.keep_going, command.changed, command.deploy = has("keep-going"), has("changed"), has("deploy")
        if has("select"):
            command.select, command.steps = self.random.choice(list(self.pipeline.selections.items()))
        if has("each"):
            command.days = "123" if is_large else "12"
        if has("j"):
            command.jobs = self.random.choice([2, 3]) if is_large else 2
        if has("retries"):
            command.retries = self.random.choice([1, 2]) if is_large else 1
        return command

    def past(self):
        """What ran before a --changed: everything, and perhaps a part again, on another day or with a failure."""
        yield Command("".join(self.pipeline.needs), deploy="deploy" in self.features)
        if self.is_large:
            select, steps = self.random.choice(list(self.pipeline.selections.items()))
            command = Command(steps, self.random.choice("112"), select)
            yield replace(command, failures={self.random.choice(command.work): self.random.randint(0, 1)})

    def readings(self):
        """One way to read what the API leaves open."""
        toss = ["one_time_retries", "runs_show_descriptions", "skip_counts_as_attempt"]
        if "keep-going" not in self.features:  # which needs this reading, as the manual's limits say
            toss.append("repair_takes_depends_on")
        return {
            "cancel_blocked": self.random.choice(["works", "refused", "ignored"]),
            "stale_reads_after_repair": self.random.randint(0, 1),
            **{name: self.random.random() < 0.5 for name in toss},
        }

    def with_bad_luck(self, command, due):
        """Adds a signal, and failures that give --retries, --keep-going and a resume something to do."""
        chance = self.random
        is_stopped = "signal" in self.features and (not command.resume or (self.is_large and chance.random() < 0.5))
        needs_one = command.keep_going or ("resume" in self.features and not is_stopped)
        times = [command.retries] * bool(command.retries)
        times += [command.retries + 1] * chance.choice([1, 1, 2] if needs_one else [0, 0, 1])
        failures = dict(zip(chance.sample(due, len(due)), reversed(times), strict=False))
        return replace(command, failures=failures, stop=self._stop(command, due) if is_stopped else None)

    def _stop(self, command, due):
        numbers = [signal.SIGINT, signal.SIGTERM, signal.SIGHUP]
        # What such a resume may reuse depends on how far a killed run has got at the moment when it looks.
        if not ("resume" in self.features and "each" in self.features and (command.keep_going or command.changed)):
            numbers.append(signal.SIGKILL)
        request = self.random.choice([None, self.random.randint(1, 40)])
        return Stop(self.random.choice(numbers), self.random.randint(1, len(due) + 1), request)


def covering(way, features):
    """Five cases in which any two of the features meet, and each also goes without the other; and a plain backfill.

    Each feature is in another three of the five. Any two such threes overlap, and neither holds the other.
    """
    threes = random.Random(way).sample(list(itertools.combinations(range(5), 3)), len(features))
    rows = [[feature for feature, three in zip(features, threes, strict=True) if row in three] for row in range(5)]
    return [Case(way, tuple(row)) for row in [*rows, ("resume", "each")]]


def sweep(way, features, seed):
    """Each pair of features by itself, and as many larger sets."""
    chance = random.Random(f"{way} {seed}")
    pairs = list(itertools.combinations(features, 2))
    larger = [chance.sample(features, chance.randint(3, len(features))) for _ in pairs]
    sets = dict.fromkeys(tuple(sorted(each, key=features.index)) for each in pairs + larger)
    return [Case(way, each, seed, chance.choice([SMALL, LARGE, LARGE])) for each in sets]
