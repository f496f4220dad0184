"""A resizable window."""

from collections.abc import Iterator

import pygame

from mazenav_gym.drawing.scene import SIDE

CLOSING_EVENTS = pygame.QUIT, pygame.WINDOWCLOSE
CLOSING_KEYS = pygame.K_ESCAPE, pygame.K_q


class NoDisplay(OSError):
    pass


def require_display(instead: str) -> None:
    """Raise `NoDisplay` if no window can be seen. `instead` tells the user how to get a file."""
    try:
        pygame.display.init()
        visible = pygame.display.get_driver() not in ("dummy", "offscreen")
    except pygame.error:
        visible = False
    if not visible:
        raise NoDisplay(f"there is no display to open a window on; {instead}")


class Window:
    def __init__(self, title: str, size: tuple[int, int]) -> None:
        pygame.display.init()
        self.window = pygame.Window(title, size, resizable=True)
        self.window.minimum_size = SIDE // 2, SIDE // 2
        self.clock = pygame.time.Clock()
        self.open = True

    @property
    def size(self) -> tuple[int, int]:
        return self.window.size

    def show(self, picture: pygame.Surface, frames_a_second: float = 0) -> None:
        self.window.get_surface().blit(picture, (0, 0))
        self.window.flip()
        self.clock.tick(frames_a_second)

    def presses(self) -> Iterator[int]:
        """The keys pressed since the last call. Escape, Q and the close button clear `open`."""
        for event in pygame.event.get():
            key = event.key if event.type == pygame.KEYDOWN else None
            if event.type in CLOSING_EVENTS or key in CLOSING_KEYS:
                self.open = False
            elif key is not None:
                yield key

    def close(self) -> None:
        self.window.destroy()
