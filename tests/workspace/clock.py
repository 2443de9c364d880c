"""Simulated time, and its relation to the real timestamps that the API shows."""

import threading
import time


class Clock:
    def __init__(self, speed):
        self.speed = speed
        self.origin = time.monotonic()
        self.epoch = time.time()
        self.stopped = threading.Event()

    def now(self):
        return (time.monotonic() - self.origin) * self.speed

    def sleep(self, seconds):
        """Ends early when the workspace stops."""
        if seconds > 0:
            self.stopped.wait(min(seconds / self.speed, threading.TIMEOUT_MAX))

    def epoch_ms(self, moment=None):
        return round((self.epoch + (self.now() if moment is None else moment) / self.speed) * 1000)

    def epoch_ms_after(self, earlier):
        """The present, unless that is still the millisecond `earlier`: then it waits for the next one."""
        while (now := self.epoch_ms()) == earlier:
            time.sleep(0.0002)
        return now

    def moment(self, epoch_ms):
        return (epoch_ms / 1000 - self.epoch) * self.speed
