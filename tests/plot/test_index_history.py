import ensokit as ek
from ensokit.core.series import select
from ensokit.indices.episodes import episodes
from ensokit.io.read import read_series
from ensokit.plot.index import index_history


def test_each_episode_in_view_is_coloured_and_the_strongest_dated(home):
    oni = ek.oni(ek.load("nino34_long"))
    ax = index_history(select(oni, "1997:2003"), episodes(oni))
    assert [len(fill.get_paths()) for fill in ax.collections] == [1, 2]  # La Niña, El Niño
    assert "OND 1997" in [text.get_text() for text in ax.texts]
    assert ax.get_ylabel() == "ONI (°C)"


def test_a_series_of_unknown_units_is_not_labelled_celsius(synthetic_files):
    ax = index_history(read_series(synthetic_files / "synthetic_meiv2.data"))
    assert (ax.get_ylabel(), len(ax.collections)) == ("MEI", 0)


def test_a_notebook_can_show_a_figure_without_pyplot():
    assert (
        ek.plot.index_history(ek.oni(ek.load("nino34_long")))
        .figure._repr_png_()
        .startswith(b"\x89PNG")
    )
