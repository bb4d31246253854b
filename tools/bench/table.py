"""Prints the table: a column for each layer, and each row beside Faultmark's target."""

TITLE_WIDTH = 54
CELL_WIDTH = 11


def format_value(value):
    if value is None:
        return "-"
    return f"{value:,.0f}" if abs(value) >= 100 else f"{round(value, 4) + 0:.4g}"


class Table:
    def __init__(self):
        self.misses = 0

    @staticmethod
    def line(title, cells=(), note=""):
        columns = "".join(f"{cell:>{CELL_WIDTH}}" for cell in cells)
        print(f"{title:<{TITLE_WIDTH}}{columns}  {note}".rstrip(), flush=True)

    def row(self, title, values, least=None, most=None, note=""):
        """The first value is Faultmark's, and is held to the target."""
        values = list(values)
        target = ""
        if most is not None:
            target = f"at most {format_value(most)}"
        elif least is not None:
            target = f"at least {format_value(least)}"
        if (least is not None and values[0] < least) or (most is not None and values[0] > most):
            self.misses += 1
            target += "  MISSED"
        self.line(title, map(format_value, values), "; ".join(filter(None, (target, note))))
