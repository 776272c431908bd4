"""After the use of this name in programming_examples/basic/matrix_multiplication."""


class SequentialPlacer:
    """The stand-in places nothing, so a design must name each of its tiles."""

    __slots__ = ()
