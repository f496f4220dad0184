"""The NOVELEAT paper's task: how an episode starts, and what there is to see."""

import math

import numpy as np

from mazenav_gym.arithmetic import State, clamp
from mazenav_gym.mazes.checks import Point, Wall
from mazenav_gym.mazes.maze import distance_to_wall
from mazenav_gym.physics.grid import Reach
from mazenav_gym.physics.space import Space
from mazenav_gym.tasks import light_rules, noise, robot
from mazenav_gym.tasks.light_rules import AT, BITE, LIGHT_COUNT, SIDE, START_ENERGY, Rules
from mazenav_gym.tasks.sights import Ray, Scenery, Senses, Spot
from mazenav_gym.tasks.task import COMMON_INFO, Options, Task

OUTER_WALLS = ((0, 0, SIDE, 0), (SIDE, 0, SIDE, SIDE), (SIDE, SIDE, 0, SIDE), (0, SIDE, 0, 0))
INNER_WALLS: tuple[tuple[Wall, ...], ...] = (
    (),
    ((3.5, 0, 3.5, 5),),
    ((7 / 3, 0, 7 / 3, 5), (14 / 3, 2, 14 / 3, 7)),
)
CLEARANCE = 0.5
START_MARGIN, LIGHT_MARGIN = 1.0, 0.5


class LightEating(Task):
    step = staticmethod(light_rules.step)
    sense = staticmethod(light_rules.sense)
    describe = staticmethod(light_rules.describe)
    reach = Reach(radius=0.25, sight=2 * SIDE, stride=0.5)
    output_names = "left wheel", "right wheel"
    deterministic = False
    good_fitness = 0.533  # the paper's 0.6, on our scale

    def __init__(
        self,
        inner_walls: int,
        max_steps: int,
        samples: int,
        contact: str,
        sensor_noise: float,
        motor_noise: float,
    ) -> None:
        self.inner_walls, self.max_steps = INNER_WALLS[inner_walls], max_steps
        self.walls = [OUTER_WALLS + self.inner_walls]
        self.fields = robot.lay_out(**light_rules.SIZES, trajectory=2 * samples)
        self.rules = Rules(
            sampling=robot.Sampling(self.fields["trajectory"].start, samples, max_steps),
            chambers=inner_walls + 1,
            freezes=contact == "freeze",
            sensor_noise=noise.table(sensor_noise),
            motor_noise=noise.table(motor_noise),
        )
        self.sensors = {
            "sonars": ["left sonar", "right sonar"],
            "eyes": ["left light", "right light"],
            "warning": ["low energy"],
        }
        self.info = COMMON_INFO | {
            "sampled_trajectory": self.fields["trajectory"],
            "behaviour": slice(AT.age, AT.travelled + 1),
            "lights_eaten": AT.eaten,
            "chambers_visited": AT.chambers,
        }
        life = light_rules.LONGEST_LIFE
        self.behaviour_bounds = [(0, life), (0, life * light_rules.STEP_SECONDS)]

    def place(self, world: Space, rng: np.random.Generator, options: Options) -> State:
        state = self.new_state(self._clear_spot(rng, START_MARGIN), math.tau * rng.random())
        state[AT.energy] = START_ENERGY
        for light in range(LIGHT_COUNT):
            x, y = self._clear_spot(rng, LIGHT_MARGIN)
            state[AT.light_x + light], state[AT.light_y + light] = x, y
            state[AT.lit + light] = 1.0
        return state

    def _clear_spot(self, rng: np.random.Generator, margin: float) -> Point:
        while True:
            x, y = (margin + (SIDE - 2 * margin) * rng.random() for _ in range(2))
            if all(distance_to_wall((x, y), wall) >= CLEARANCE for wall in self.inner_walls):
                return x, y

    def scenery(self, state: State | None = None) -> Scenery:
        spots = []
        if state is not None:
            for light in range(LIGHT_COUNT):
                centre = state[AT.light_x + light], state[AT.light_y + light]
                spots.append(Spot(centre, BITE, "light", not state[AT.lit + light]))
        # y points up, so that the left wheel is on the left.
        return Scenery(self.walls[0], (0, 0, SIDE, SIDE), True, None, spots)

    def senses(self, state: State) -> Senses:
        rays = []
        for sensor, reading in enumerate(state[self.fields["sonars"]]):
            x, y, dx, dy = light_rules.sonar(state, sensor)
            rays.append(Ray((x, y), (x + reading * dx, y + reading * dy), reading < 1))
        energy = max(state[AT.energy], 0)
        note = f"ate {state[AT.eaten]:.0f}   energy {energy / 10:.0f}"
        return Senses(rays, gauge=min(energy / (2 * START_ENERGY), 1), note=note)

    def steer(self, state: State, forward: int, right: int) -> list[float]:
        return [clamp(forward + right, 1), clamp(forward - right, 1)]
