"""What the environments, the compiled kernel and the pictures need from a task."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Mapping, Sequence
from typing import Any

import numpy as np

from mazenav_gym.arithmetic import State
from mazenav_gym.mazes.checks import MazeError, Point, Wall
from mazenav_gym.physics.grid import Reach
from mazenav_gym.physics.space import Space
from mazenav_gym.physics.walls import tabulate
from mazenav_gym.tasks import noise
from mazenav_gym.tasks.robot import COS, MAZE, POSITION, SIN, SUCCESS, VIABLE, X, Y, direction
from mazenav_gym.tasks.sights import Scenery, Senses

Options = Mapping[str, Any]
COMMON_INFO: dict[str, slice | int] = {
    "final_position": POSITION,
    "viable": VIABLE,
    "is_success": SUCCESS,
}
FLAGS = ("viable", "is_success")


class Task(ABC):
    rules: Any
    """The settings, as the first argument of the three rules below."""
    sense: Callable[[Any, Any, State, int], None]
    """(rules, the walls near, state, steps so far): fill in the observation and `DONE`."""
    step: Callable[[Any, Any, State, State, int], None]
    """(rules, world, state, action, step number from 1): act, then sense."""
    describe: Callable[[Any, State, int], None]
    """(rules, state, steps so far): fill in the fitness and `info`, which a search needs once."""

    walls: Sequence[Sequence[Wall]]
    """Those of each maze in which an episode may take place."""
    reach: Reach
    max_steps: int
    fields: dict[str, slice]
    """Where the task's own fields lie in the state."""
    sensors: dict[str, list[str]]
    """The names of the observation's numbers, by the field that holds them, in order."""
    output_names: tuple[str, str]
    info: dict[str, slice | int]
    """Where each `info` entry lies in the state."""
    reset_options: Collection[str] = ()
    deterministic: bool
    good_fitness: float | None
    """Where NOVELEAT switches to fitness. With None, it judges by the search so far."""
    behaviour_bounds: list[tuple[float, float]]
    """(low, high) for each number of the behaviour."""
    input_scale: tuple[Any, Any] | None = None
    """A typical reading, and a typical change in one. With None, a search measures them."""
    first_inputs: Sequence[int] = ()
    """Inputs that may do better without the others."""

    @abstractmethod
    def place(self, world: Space, rng: np.random.Generator, options: Options) -> State:
        """A robot at its start, which has sensed nothing yet."""

    @abstractmethod
    def scenery(self, state: State | None = None) -> Scenery:
        """That of the episode to which `state` belongs, or what is known before any."""

    @abstractmethod
    def senses(self, state: State) -> Senses: ...

    @abstractmethod
    def steer(self, state: State, forward: int, right: int) -> list[float]:
        """The action that moves the robot as two arrow keys say, and stops it when both are 0."""

    @property
    def maze_count(self) -> int:
        return len(self.walls)

    @property
    def input_names(self) -> list[str]:
        return [name for names in self.sensors.values() for name in names]

    @property
    def observation(self) -> slice:
        first = self.fields[next(iter(self.sensors))].start
        return slice(first, first + sum(map(len, self.sensors.values())))

    def new_space(self) -> Space:
        return Space(self.walls, self.reach)

    def compiled_world(self) -> Any:
        """What compiled rules ask, as plain ones ask a `Space`."""
        return tabulate(tuple(self.walls), self.reach)

    def start(self, world: Space, rng: np.random.Generator, options: Options | None) -> State:
        """The state after a reset."""
        state = self.before_sensing(world, rng, options)
        self.sense(self.rules, world.around(state[MAZE], state[X], state[Y]), state, 0)
        self.describe(self.rules, state, 0)
        return state

    def before_sensing(
        self, world: Space, rng: np.random.Generator, options: Options | None
    ) -> State:
        for name in options or ():
            if name not in self.reset_options:
                known = ", ".join(self.reset_options) or "none"
                raise MazeError(f"reset has no option {name!r}; this task's options: {known}")
        state = self.place(world, rng, options or {})
        if self.rules.sensor_noise is not None or self.rules.motor_noise is not None:
            noise.seed(state, rng)
        return state

    def new_state(self, position: Point, heading: float) -> list[float]:
        state = [0.0] * max(field.stop for field in self.fields.values())
        state[POSITION] = position
        state[COS], state[SIN] = direction(heading)
        return state
