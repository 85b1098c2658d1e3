"""What is counted: for each wave, then for each launch, and then for the whole call."""

from dataclasses import dataclass

import numpy as np

from .chips import WAVE_SIZE
from .memory import Array, Role

LINE_BYTES = 128
SCALAR_LINE_BYTES = 64
QUEUE_LENGTH = 64  # vmcnt goes up to 63


class Tally:
    """The counts of a batch, with one element for each wave. `ids` are the waves that act."""

    def __init__(self, waves: int) -> None:
        def zeros() -> Array:
            return np.zeros(waves, np.int64)

        self.instructions, self.vector, self.scalar = zeros(), zeros(), zeros()
        self.uncounted = 0  # instructions begun since `instructions` was brought up to date
        self.barriers, self.store_waits = zeros(), zeros()
        self.input_bytes, self.stored_bytes, self.stored_lines = zeros(), zeros(), zeros()
        self.trips = zeros()  # the longest chain of loads that were each waited for
        self.first_load, self.first_load_trips = zeros(), zeros()
        self.most_in_flight = zeros()  # bytes of data asked for, and not yet waited for

        # Vector accesses retire in order. For each, this keeps the state once it has.
        self._issued, self._retired_stores = zeros(), zeros()
        self._trips_after = np.zeros((waves, QUEUE_LENGTH), np.int64)
        self._stores_after = np.zeros((waves, QUEUE_LENGTH), np.int64)
        self._requested, self._arrived = zeros(), zeros()  # bytes of data
        self._arrived_after = np.zeros((waves, QUEUE_LENGTH), np.int64)
        self._trips_after_scalar_loads = zeros()
        self._argument_lines = np.zeros(waves, np.uint64)  # a bit for each line that was fetched

    def read(self, ids: Array, role: Role, lanes: Array, size: int) -> None:
        if role not in (Role.DATA, Role.INPUT):
            return
        sizes = np.count_nonzero(lanes, axis=1) * size
        self.input_bytes[ids] += sizes
        if role is Role.DATA:
            self._requested[ids] += sizes
            first = ids[(sizes > 0) & (self.first_load[ids] == 0)]
            self.first_load[first] = self.instructions[first] + self.uncounted
            self.first_load_trips[first] = self.trips[first]

    def write(self, ids: Array, role: Role, addresses: Array, lanes: Array, size: int) -> None:
        if role is not Role.OUTPUT:
            return
        ends = [np.where(lanes, (addresses + end) // LINE_BYTES, 0) for end in (0, size - 1)]
        lines = np.sort(np.hstack(ends), axis=1)
        self.stored_lines[ids] += np.count_nonzero(np.diff(lines, axis=1, prepend=0), axis=1)
        self.stored_bytes[ids] += np.count_nonzero(lanes, axis=1) * size

    def issue_vector_access(self, ids: Array, lanes: Array, is_load: bool) -> None:
        is_real = lanes.any(axis=1)
        previous = self._issued[ids] % QUEUE_LENGTH
        trips, stores = self._trips_after[ids, previous], self._stores_after[ids, previous]
        if is_load:
            trips = np.where(is_real, self.trips[ids] + 1, trips)
        else:
            stores += is_real
        place = (previous + 1) % QUEUE_LENGTH
        self._trips_after[ids, place], self._stores_after[ids, place] = trips, stores
        self._arrived_after[ids, place] = requested = self._requested[ids]
        in_flight = requested - self._arrived[ids]
        self.most_in_flight[ids] = np.maximum(self.most_in_flight[ids], in_flight)
        self._issued[ids] += 1

    def issue_scalar_load(self, ids: Array, role: Role, offsets: Array, size: int) -> None:
        """A line of the kernel's arguments is a round trip only the first time."""
        if role is Role.ARGUMENTS:
            first, last = ((offsets + end) // SCALAR_LINE_BYTES for end in (0, size - 1))
            lines = (1 << first | 1 << last).astype(np.uint64)
            is_new = lines & ~self._argument_lines[ids] != 0
            self._argument_lines[ids] |= lines
            ids = ids[is_new]
        self._trips_after_scalar_loads[ids] = self.trips[ids] + 1

    def wait_for_vector_accesses(self, ids: Array, left: int) -> None:
        place = np.maximum(self._issued[ids] - left, 0) % QUEUE_LENGTH
        self.trips[ids] = np.maximum(self.trips[ids], self._trips_after[ids, place])
        self._arrived[ids] = np.maximum(self._arrived[ids], self._arrived_after[ids, place])
        stores, retired = self._stores_after[ids, place], self._retired_stores[ids]
        self.store_waits[ids] += stores > retired
        self._retired_stores[ids] = np.maximum(stores, retired)

    def wait_for_scalar_loads(self, ids: Array) -> None:
        self.trips[ids] = np.maximum(self.trips[ids], self._trips_after_scalar_loads[ids])


@dataclass(frozen=True)
class LaunchCounts:
    """Totals are scaled from the workgroups that ran to all of them."""

    kernel: str
    workgroups: int
    workgroups_run: int
    threads: int = 0
    vector_instructions: float = 0
    scalar_instructions: float = 0
    input_bytes: float = 0
    stored_bytes: float = 0
    stored_lines: float = 0
    longest_wave: int = 0
    most_trips: int = 0
    first_load: int | None = None
    first_load_trips: int | None = None
    barriers: int = 0
    store_waits: int = 0
    bytes_in_flight: float = 0  # on an average compute unit
    registers: int = 0


def count_launch(
    kernel: str, threads: int, registers: int, resident: float, tallies: list[Tally], weights: Array
) -> LaunchCounts:
    """`weights` say how many workgroups each one in `tallies` stands for.

    `resident` is the number of workgroups on an average compute unit at one time.
    """
    wave_weights = np.repeat(weights, -(-threads // WAVE_SIZE))
    counted = wave_weights > 0

    def gather(name: str) -> Array:
        return np.concatenate([getattr(tally, name) for tally in tallies])[counted]

    def total(name: str) -> float:
        return float((gather(name) * wave_weights[counted]).sum())

    def typical(name: str) -> int | None:
        values = np.sort(gather(name)[gather("first_load") > 0])
        return int(values[values.size // 2]) if values.size else None

    return LaunchCounts(
        kernel,
        workgroups=round(weights.sum()),
        workgroups_run=int(np.count_nonzero(weights)),
        threads=threads,
        vector_instructions=total("vector"),
        scalar_instructions=total("scalar"),
        input_bytes=total("input_bytes"),
        stored_bytes=total("stored_bytes"),
        stored_lines=total("stored_lines"),
        longest_wave=int(gather("instructions").max()),
        most_trips=int(gather("trips").max()),
        first_load=typical("first_load"),
        first_load_trips=typical("first_load_trips"),
        barriers=int(gather("barriers").max()),
        store_waits=int(gather("store_waits").max()),
        bytes_in_flight=total("most_in_flight") / float(weights.sum()) * resident,
        registers=registers,
    )


@dataclass(frozen=True)
class CallCounts:
    """README.md says what each one means."""

    launches: int
    workgroups: int
    workgroups_run: int
    waves: int
    useful_bytes: int
    vector: float
    scalar: float
    longest_wave: int
    first_load: int
    trips: int
    barriers: int
    reads: float
    line_bytes: float
    store_waits: int
    in_flight: float
    registers: int


def count_call(launches: list[LaunchCounts], input_bytes: int, output_bytes: int) -> CallCounts:
    def total(name: str) -> float:
        return float(sum(getattr(launch, name) for launch in launches))

    first_load = trips = 0
    for launch in launches:
        if launch.first_load is not None and launch.first_load_trips is not None:
            first_load, trips = first_load + launch.first_load, trips + launch.first_load_trips
            break
        first_load, trips = first_load + launch.longest_wave, trips + launch.most_trips

    useful_bytes = input_bytes + output_bytes
    return CallCounts(
        launches=len(launches),
        workgroups=int(total("workgroups")),
        workgroups_run=int(total("workgroups_run")),
        waves=sum(each.workgroups * -(-each.threads // WAVE_SIZE) for each in launches),
        useful_bytes=useful_bytes,
        vector=WAVE_SIZE * total("vector_instructions") / useful_bytes,
        scalar=WAVE_SIZE * total("scalar_instructions") / useful_bytes,
        longest_wave=int(total("longest_wave")),
        first_load=first_load,
        trips=trips,
        barriers=int(total("barriers")),
        reads=total("input_bytes") / input_bytes,
        line_bytes=total("stored_bytes") / max(total("stored_lines"), 1),
        store_waits=int(total("store_waits")),
        in_flight=max(launches, key=lambda launch: launch.input_bytes).bytes_in_flight / 1024,
        registers=max(launch.registers for launch in launches),
    )
