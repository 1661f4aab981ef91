"""Parts of a picture, and lines of text in one."""

from typing import NamedTuple


class Box(NamedTuple):
    """As shares of the picture's width and height, so that it holds at any size."""

    left: float
    top: float
    right: float
    bottom: float

    @property
    def width(self) -> float:
        return self.right - self.left

    @property
    def height(self) -> float:
        return self.bottom - self.top

    @property
    def area(self) -> float:
        return self.width * self.height

    def holds_centre_of(self, other: "Box") -> bool:
        across, down = (other.left + other.right) / 2, (other.top + other.bottom) / 2
        return self.left <= across <= self.right and self.top <= down <= self.bottom

    def overlaps(self, other: "Box") -> bool:
        return (
            self.left < other.right
            and other.left < self.right
            and self.top < other.bottom
            and other.top < self.bottom
        )

    def joined(self, other: "Box") -> "Box":
        return Box(*map(min, self[:2], other[:2]), *map(max, self[2:], other[2:]))

    def grown(self, share: float) -> "Box":
        across, down = share * self.width, share * self.height
        return Box(self.left - across, self.top - down, self.right + across, self.bottom + down).rounded()

    def slices(self, shape: tuple[int, ...]) -> tuple[slice, slice]:
        """The rows and columns that it covers in an array of this shape, at least one of each."""

        def span(start: float, end: float, size: int) -> slice:
            first = min(max(int(start * size), 0), size - 1)
            return slice(first, max(round(end * size), first + 1))

        return span(self.top, self.bottom, shape[0]), span(self.left, self.right, shape[1])

    def rounded(self) -> "Box":
        return Box(*(round(min(max(float(edge), 0.0), 1.0), 4) for edge in self))


WHOLE = Box(0.0, 0.0, 1.0, 1.0)


class Line(NamedTuple):
    text: str
    box: Box
