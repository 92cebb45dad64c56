"""Draw the outlook of April 2024 from the built-in record, for docs/outlook.md."""

from arguments import folders

import ensokit as ek
from ensokit.plot.outlook import FIGURES
from ensokit.plot.style import new_figure, save, styled


@styled
def panels(result):
    figure = new_figure(11, 10.5)
    for draw, ax in zip(FIGURES.values(), figure.subplots(3, 2).flat, strict=True):
        draw(result, ax=ax)
    return figure


def main():
    _, out = folders(__doc__)
    result = ek.best_outlook(issue="2024-04")
    print(result.summary())
    save(panels(result), out / "outlook.png", dpi=110)


if __name__ == "__main__":
    main()
